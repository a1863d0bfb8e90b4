package hold

// Queue is a double-ended queue. The zero value is empty.
type Queue[T any] struct {
	ring       []T // its length is a power of two
	head, size int
}

// Len returns the number of items.
func (q *Queue[T]) Len() int { return q.size }

// Front returns the first item of a queue that is not empty.
func (q *Queue[T]) Front() T { return q.ring[q.head] }

// Push adds an item at the back.
func (q *Queue[T]) Push(item T) {
	q.grow()
	q.ring[(q.head+q.size)&(len(q.ring)-1)] = item
	q.size++
}

// PushFront adds an item at the front.
func (q *Queue[T]) PushFront(item T) {
	q.grow()
	q.head = (q.head - 1) & (len(q.ring) - 1)
	q.ring[q.head] = item
	q.size++
}

// Pop takes the first item of a queue that is not empty.
func (q *Queue[T]) Pop() T {
	var none T
	item := q.ring[q.head]
	q.ring[q.head] = none
	q.head = (q.head + 1) & (len(q.ring) - 1)
	q.size--
	return item
}

func (q *Queue[T]) grow() {
	if q.size == len(q.ring) {
		ring := make([]T, max(2*q.size, 8))
		copy(ring[copy(ring, q.ring[q.head:]):], q.ring[:q.head])
		q.ring, q.head = ring, 0
	}
}
