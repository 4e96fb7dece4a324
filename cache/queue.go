package cache

// queue orders entries by age. It is intrusive because it is touched at every use of an entry.
type queue[K comparable, V any] struct {
	oldest, newest *Entry[K, V]
	bytes          int64
}

func (q *queue[K, V]) push(e *Entry[K, V]) {
	e.queue = q
	q.bytes += e.size()
	q.link(q.newest, e)
	q.link(e, nil)
}

// dequeue takes the entry out of its queue, if it is in one.
func (e *Entry[K, V]) dequeue() {
	if q := e.queue; q != nil {
		q.bytes -= e.size()
		q.link(e.prev, e.next)
		e.queue, e.prev, e.next = nil, nil, nil
	}
}

// link makes two entries neighbours; nil stands for an end of the queue.
func (q *queue[K, V]) link(older, newer *Entry[K, V]) {
	if older == nil {
		q.oldest = newer
	} else {
		older.next = newer
	}
	if newer == nil {
		q.newest = older
	} else {
		newer.prev = older
	}
}
