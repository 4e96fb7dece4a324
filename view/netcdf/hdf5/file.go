package hdf5

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/zarrfs/zarrfs/view/layout"
)

// LittleContent is the most bytes of values in a file that is laid out to be small, since people copy and send it.
const LittleContent = 16 << 20

// netCDF-C reads the first 4 MiB of every file that it opens, and the kernel
// reads ahead of that. Unless there is little content, zeros keep it out of reach.
const earliestContent = 8 << 20

// KernelReadahead is the most that the kernel reads beyond a sequential reader.
const KernelReadahead = 2 << 20

// pagePadding completes a page. The kernel reads whole pages, so content that
// shared one would be decoded, and would fail, together.
func pagePadding(size int64) int64 {
	const pageSize = 4096
	return -size & (pageSize - 1)
}

var errTooLarge = errors.New("the file would be larger than 2^63-1 bytes")

// File lays out the metadata, then the chunk indexes, then the content.
func File(root *Group) (layout.Layout, error) {
	m := &metadata{datasets: map[*Dataset]*places{}}
	stored := m.register(root, nil)
	if m.encode(root); m.mostAttributes > maxAttributes {
		return nil, fmt.Errorf("an object has %d attributes, and HDF5 can number %d", m.mostAttributes, maxAttributes)
	}

	// Readers load coordinates as they open a file. With the smallest last, the
	// kernel's readahead finds no large dataset after them.
	slices.SortStableFunc(stored, func(a, b *Dataset) int { return cmp.Compare(b.Content.size, a.Content.size) })
	rest := &sequence{end: m.end()}
	for _, d := range stored {
		if at := m.datasets[d]; d.Chunks != nil {
			at.index = rest.add(newIndex(d, at).layout())
		}
	}
	if !isLittle(stored) {
		rest.add(layout.Zeros(max(2*KernelReadahead, earliestContent-rest.end)))
	}
	for _, d := range stored {
		rest.add(layout.Zeros(pagePadding(rest.end)))
		content, err := d.Content.at(rest.end)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", d.Name, err)
		}
		m.datasets[d].content = rest.add(content)
	}
	if rest.overflowed {
		return nil, errTooLarge
	}

	head := superblock(m.encode(root), rest.end).u8(m.encoded...)
	return layout.Concat(slices.Insert(rest.parts, 0, layout.Bytes(head))...), nil
}

// register notes every dataset under a group, and appends those that have content.
func (m *metadata) register(g *Group, stored []*Dataset) []*Dataset {
	for _, d := range g.Datasets {
		m.datasets[d] = &places{index: undefined, content: undefined}
		if d.Content.size != 0 {
			stored = append(stored, d)
		}
	}
	for _, child := range g.Groups {
		stored = m.register(child, stored)
	}
	return stored
}

func isLittle(datasets []*Dataset) bool {
	room := int64(LittleContent)
	for _, d := range datasets {
		if room -= d.Content.size; room < 0 {
			return false
		}
	}
	return true
}

// sequence hands out addresses.
type sequence struct {
	parts      []layout.Layout
	end        int64
	overflowed bool
}

func (s *sequence) add(part layout.Layout) (address int64) {
	address = s.end
	s.parts = append(s.parts, part)
	s.end += part.Size()
	s.overflowed = s.overflowed || part.Size() < 0 || s.end < 0
	return address
}
