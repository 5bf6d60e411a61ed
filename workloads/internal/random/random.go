// Package random is a generator whose whole state is one word, so that every
// process can own one and save it (SplitMix64, by Steele, Lea and Flood).
package random

import (
	"math"
	"math/bits"
	"time"
)

const golden = 0x9e3779b97f4a7c15

// Stream is a sequence of random numbers.
type Stream uint64

// New returns the stream that a seed gives to one user of it, such as a process.
func New(seed, user uint64) Stream { return Stream(Mix(Mix(seed) + user)) }

// Mix scrambles x. No two words give the same result.
func Mix(x uint64) uint64 {
	x += golden
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Word draws 64 bits.
func (s *Stream) Word() uint64 {
	word := Mix(uint64(*s))
	*s += golden
	return word
}

// Below draws from 0 to n-1.
func (s *Stream) Below(n int) int {
	high, _ := bits.Mul64(s.Word(), uint64(n))
	return int(high)
}

// Fraction draws from [0, 1).
func (s *Stream) Fraction() float64 { return float64(s.Word()>>11) / (1 << 53) }

// Exponential draws a gap between events that come once per unit on average.
func (s *Stream) Exponential() float64 { return -math.Log(1 - s.Fraction()) }

// Within draws a time from 0 up to, but not including, d.
func (s *Stream) Within(d time.Duration) time.Duration {
	high, _ := bits.Mul64(s.Word(), uint64(d))
	return time.Duration(high)
}

// Zipf draws rank k, from 0, in proportion to 1/(k+1)^s. It needs no table, by
// Hörmann and Derflinger's rejection-inversion. The standard library's refuses
// s ≤ 1, where word frequencies lie.
type Zipf struct {
	n, s      float64
	low, high float64 // the range of the integral that is drawn from
}

// NewZipf returns the distribution over n ranks with exponent s.
func NewZipf(n int, s float64) *Zipf {
	z := &Zipf{n: float64(n), s: s}
	z.low, z.high = z.integral(1.5)-1, z.integral(z.n+0.5)
	return z
}

// Draw draws a rank.
func (z *Zipf) Draw(draws *Stream) int {
	for {
		area := z.high - draws.Fraction()*(z.high-z.low)
		x := z.inverse(area)
		k := min(max(math.Round(x), 1), z.n)
		// The upper half of a rank's interval is always accepted.
		if x >= k || area >= z.integral(k+0.5)-math.Pow(k, -z.s) {
			return int(k) - 1
		}
	}
}

// integral is that of t^-s from 1 to x.
func (z *Zipf) integral(x float64) float64 {
	if z.s == 1 {
		return math.Log(x)
	}
	return math.Expm1((1-z.s)*math.Log(x)) / (1 - z.s)
}

func (z *Zipf) inverse(area float64) float64 {
	if z.s == 1 {
		return math.Exp(area)
	}
	return math.Exp(math.Log1p(max(area*(1-z.s), -1)) / (1 - z.s))
}
