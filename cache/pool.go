package cache

import "math/bits"

// pool holds released buffers until they are reused. Memory that was just used is several times faster than
// memory that the process touches for the first time. The owner of a pool does the locking.
type pool struct {
	free  map[int][][]byte // by capacity, the latest last
	bytes int64
}

// SizeClass rounds a size up by at most a sixteenth, so that buffers of similar sizes can serve each other.
func SizeClass(n int) int {
	step := max(64, 1<<bits.Len(uint(n))>>5)
	return (n + step - 1) / step * step
}

// fitting returns the capacity of a free buffer that suits a size class, or zero. The next few classes will do too,
// since compressed chunks all differ in size.
func (p *pool) fitting(class int) int {
	const classesTried = 3
	for range classesTried {
		if len(p.free[class]) > 0 {
			return class
		}
		class = SizeClass(class + 1)
	}
	return 0
}

// take removes the free buffer of a capacity that was released last.
func (p *pool) take(capacity int) []byte {
	buffers := p.free[capacity]
	last := len(buffers) - 1
	buffer := buffers[last]
	buffers[last] = nil
	if last == 0 {
		delete(p.free, capacity)
	} else {
		p.free[capacity] = buffers[:last]
	}
	p.bytes -= int64(capacity)
	return buffer
}

func (p *pool) put(buffer []byte) {
	capacity := cap(buffer)
	if capacity == 0 {
		return
	}
	buffer = buffer[:capacity]
	poison(buffer)
	if p.free == nil {
		p.free = map[int][][]byte{}
	}
	p.free[capacity] = append(p.free[capacity], buffer)
	p.bytes += int64(capacity)
}

// dropOne gives any one free buffer back to the system.
func (p *pool) dropOne() {
	for capacity := range p.free {
		returnPages(p.take(capacity))
		return
	}
}
