// split.exe ROUNDS: heavy does 75% of the work and light 25%, while the program allocates and
// collects. Prints the nanoseconds that this took. It imports little, so that it builds quickly.
package main

import (
	"runtime"
	"syscall"
	_ "unsafe"
)

//go:linkname nanotime runtime.nanotime
func nanotime() int64

type Work struct{ n int }

func mix(x uint32, i int) uint32 {
	return (x*31 + uint32(i)) ^ (x >> 7) // the hot line
}

//go:noinline
func (w *Work) heavy() uint32 {
	x := uint32(1)
	for i := 0; i < 3*w.n; i++ {
		x = mix(x, i)
	}
	return x
}

//go:noinline
func light[T int | int64](n T) uint32 {
	x := uint32(1)
	for i := 0; i < int(n); i++ {
		x = mix(x, i)
	}
	return x
}

var kept [][]byte

func worker(rounds int, sums chan<- uint32) {
	w, sum := &Work{3000000}, uint32(0)
	for round := 0; round < rounds; round++ {
		sum += w.heavy() + light(w.n)
		for i := 0; i < 1000; i++ {
			kept = append(kept, make([]byte, 256))
		}
		if round%4 == 3 {
			kept = nil
			runtime.GC()
		}
	}
	sums <- sum
}

//go:noinline
func nap() {
	syscall.NewLazyDLL("kernel32.dll").NewProc("Sleep").Call(200)
}

func main() {
	var count int32
	words, _ := syscall.CommandLineToArgv(syscall.GetCommandLine(), &count)
	rounds := 0
	for _, digit := range syscall.UTF16ToString(words[1][:]) {
		rounds = 10*rounds + int(digit-'0')
	}
	nap()
	sums, start := make(chan uint32), nanotime()
	go worker(rounds, sums)
	<-sums
	text := "\n"
	for ns := nanotime() - start; ns > 0; ns /= 10 {
		text = string(rune('0'+ns%10)) + text
	}
	syscall.Write(syscall.Stdout, []byte(text))
}
