package cache

// queue orders entries by age. It is intrusive because it is touched at every use of an entry.
type queue[K comparable, V any] struct {
	oldest, newest *Entry[K, V]
}

func (q *queue[K, V]) pushNewest(e *Entry[K, V]) { q.insert(e, q.newest, nil) }

func (q *queue[K, V]) pushOldest(e *Entry[K, V]) { q.insert(e, nil, q.oldest) }

func (q *queue[K, V]) insert(e, prev, next *Entry[K, V]) {
	e.held = true
	q.link(prev, e)
	q.link(e, next)
}

func (q *queue[K, V]) remove(e *Entry[K, V]) {
	q.link(e.prev, e.next)
	e.held, e.prev, e.next = false, nil, nil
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
