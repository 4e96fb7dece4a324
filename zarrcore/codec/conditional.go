package codec

import (
	"errors"
	"fmt"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
)

// conditional is a list of byte codecs, and a mask before each chunk that says which of them were applied.
type conditional struct {
	stages      byteStages // nil where a codec leaves nothing to undo
	headerBytes int
}

func newConditional(config jsondoc.Object, in input) (*byteStage, error) {
	if in.depth++; in.depth > maxDepth {
		return nil, errTooDeep
	}
	s := settings{Object: config}
	codecs := s.list("codecs")
	least := int64(len(codecs)+7) &^ 7
	headerBits := s.integer("header_bits", least, least, 1<<20)
	if headerBits%8 != 0 {
		s.reject("header_bits", "a multiple of 8")
	}
	c := conditional{headerBytes: int(headerBits / 8)}
	for _, entry := range codecs {
		stage, err := newNestedStage(entry, in)
		if err != nil {
			return nil, err
		}
		c.stages = append(c.stages, stage)
	}
	return &byteStage{encodedSize: c.encodedSize, decode: c.decode, memory: func(decoded int64, _ int) int64 { return decoded }}, s.err
}

func newNestedStage(entry any, in input) (*byteStage, error) {
	name, config, err := jsondoc.Extension(entry)
	if err != nil {
		return nil, err
	}
	newStage := byteCodec(canonicalName(name))
	if newStage == nil {
		return nil, fmt.Errorf("codec %q is not a known codec of bytes", name)
	}
	stage, err := newStage(config, in)
	if stage != nil {
		stage.name = name
	}
	return stage, named(name, err)
}

func (c conditional) encodedSize(size bound) bound {
	for _, stage := range c.stages {
		if stage != nil {
			size = stage.encodedSize(size)
		}
	}
	return atMost(size.bytes + int64(c.headerBytes))
}

func (c conditional) decode(dst, src []byte) (int, error) {
	if len(src) < c.headerBytes {
		return 0, errors.New("the data ends within its header")
	}
	var applied byteStages
	for bit := range 8 * c.headerBytes {
		switch {
		case src[bit/8]>>(bit%8)&1 == 0:
		case bit >= len(c.stages):
			return 0, fmt.Errorf("the header names codec %d, but there are only %d", bit, len(c.stages))
		case c.stages[bit] != nil:
			applied = append(applied, c.stages[bit])
		}
	}
	w := newWork()
	defer w.release()
	data, err := applied.undo(w, dst, src[c.headerBytes:], bound{int64(len(dst)), true})
	if err == nil {
		err = roomFor(dst, len(data))
	}
	if err != nil {
		return 0, err
	}
	moveTo(dst, data)
	return len(data), nil
}
