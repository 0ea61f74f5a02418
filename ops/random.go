package ops

import "math"

// RandomBits returns number i of the random sequence that seed names. It is a pure function, so
// it gives the same on every target, in every release and for any number of threads. Number i is
// output i of SplitMix64, whose state starts as its own first output for the seed. It is not for
// cryptography.
func RandomBits(seed Rep[uint64], i Rep[int]) Rep[uint64] {
	return splitMix(splitMix(seed, Const(0)), i) // else the sequences of some seeds would overlap at once
}

func splitMix(state Rep[uint64], i Rep[int]) Rep[uint64] {
	stir := func(z Rep[uint64], shift int) Rep[uint64] { return BitXor(z, Shr(z, Const(shift))) }
	z := Add(state, MulC(Convert[uint64](AddC(i, 1)), 0x9e3779b97f4a7c15))
	z = MulC(stir(z, 30), 0xbf58476d1ce4e5b9)
	z = MulC(stir(z, 27), 0x94d049bb133111eb)
	return stir(z, 31)
}

// RandomUniform returns [RandomBits] as a number that is at least 0 and below 1.
func RandomUniform[T Float](seed Rep[uint64], i Rep[int]) Rep[T] {
	digits := 53
	if typeOf[T]().Size() == 4 {
		digits = 24
	}
	return fraction[T](RandomBits(seed, i), digits)
}

// RandomNormal returns a number from the standard normal distribution, made from [RandomBits].
// Its last bits are those of [Log] and [Cos], and so may differ between targets.
func RandomNormal[T Float](seed Rep[uint64], i Rep[int]) Rep[T] {
	bits := RandomBits(seed, i)
	u, turn := Sub(Const(1.0), fraction[float64](bits, 53)), fraction[float64](splitMix(bits, Const(0)), 53)
	return Convert[T](Mul(Sqrt(MulC(Log(u), -2)), Cos(MulC(turn, 2*math.Pi))))
}

// fraction reads the top bits as the digits after a binary point.
func fraction[T Float](bits Rep[uint64], digits int) Rep[T] {
	return MulC(Convert[T](Convert[int64](Shr(bits, Const(64-digits)))), T(math.Ldexp(1, -digits)))
}
