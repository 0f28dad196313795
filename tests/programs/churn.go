// churn.exe: goroutines that allocate, grow their stacks, fault, panic, call Windows, are called
// back, end their threads and must be preempted, while the collector runs. Prints "ok".
package main

import (
	"runtime"
	"sync/atomic"
	"syscall"
	"unsafe"
)

type node struct {
	next  *node
	value int
}

var (
	kernel32 = syscall.NewLazyDLL("kernel32.dll")
	sleep    = kernel32.NewProc("Sleep")
	once     = kernel32.NewProc("InitOnceExecuteOnce")
	callback = syscall.NewCallback(func(_, _, _ uintptr) uintptr { return uintptr(descend(300)) })
	nothing  *node
	stop     int32
)

//go:noinline
func descend(depth int) int {
	var frame [32]int
	if depth == 0 {
		return 0
	}
	frame[depth%32] = descend(depth-1) + 1
	return frame[depth%32]
}

func survives(job func()) (hasPanicked bool) {
	defer func() { hasPanicked = recover() != nil }()
	job()
	return false
}

func churn(number int, results chan<- bool) {
	if number%4 == 0 {
		runtime.LockOSThread() // the thread ends with this goroutine
	}
	var list *node
	for i := 1; i <= 5000; i++ {
		list = &node{list, i}
	}
	isRight := descend(2000) == 2000 && survives(func() { nothing.value++ }) &&
		survives(func() { panic(number) })
	sleep.Call(0)
	done, _, _ := once.Call(uintptr(unsafe.Pointer(new(uintptr))), callback, 0, 0)
	sum := 0
	for ; list != nil; list = list.next {
		sum += list.value
	}
	results <- isRight && uint32(done) != 0 && sum == 5000*5001/2
}

func main() {
	runtime.GOMAXPROCS(4)
	go func() { // makes no calls, so each collection must suspend its thread and set its context
		for atomic.LoadInt32(&stop) == 0 {
		}
	}()
	results := make(chan bool)
	for round := 0; round < 6; round++ {
		for i := 0; i < 8; i++ {
			go churn(i, results)
		}
		runtime.GC()
		for i := 0; i < 8; i++ {
			if !<-results {
				panic("a wrong result")
			}
		}
	}
	syscall.Write(syscall.Stdout, []byte("ok\n"))
}
