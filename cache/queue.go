package cache

// queue orders entries by age. It is intrusive because it is touched at every use of an entry.
type queue[K comparable, V any] struct {
	oldest, newest *Entry[K, V]
	bytes          int64
}

func (q *queue[K, V]) pushNewest(e *Entry[K, V]) { q.insert(e, q.newest, nil) }

func (q *queue[K, V]) pushOldest(e *Entry[K, V]) { q.insert(e, nil, q.oldest) }

func (q *queue[K, V]) insert(e, prev, next *Entry[K, V]) {
	e.queue = q
	q.link(prev, e)
	q.link(e, next)
	q.bytes += e.size()
}

func (q *queue[K, V]) remove(e *Entry[K, V]) {
	q.link(e.prev, e.next)
	q.bytes -= e.size()
	e.queue, e.prev, e.next = nil, nil, nil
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
