package staging

import "github.com/kiln-dsl/kiln/ops"

// Convert copies a vector from one layout into another.
func Convert[A, B any](from Layout[A], to Layout[B], xs ops.Rep[A]) ops.Rep[B] {
	return to.Store(from.Load(xs))
}

// ProductVia uses a product that was written for another layout, by converting to that and back.
// As written it makes four vectors. Fusion leaves only the last.
func ProductVia[A, B any](ours Layout[A], theirs Layout[B], xs, ys ops.Rep[A]) ops.Rep[A] {
	return Convert(theirs, ours, theirs.Product(Convert(ours, theirs, xs), Convert(ours, theirs, ys)))
}
