// A service with net/http/pprof, on the address that it is given. It prints the one that it got.
// Each request for /work allocates 64 MiB in main.allocate, and waits for a lock in main.contend.
package main

import (
	"fmt"
	"net"
	"net/http"
	_ "net/http/pprof"
	"os"
	"runtime"
	"sync"
	"time"
)

var kept []byte

//go:noinline
func allocate() { kept = make([]byte, 64<<20) }

//go:noinline
func contend() {
	var lock sync.Mutex
	lock.Lock()
	go func() {
		time.Sleep(50 * time.Millisecond)
		lock.Unlock()
	}()
	lock.Lock()
}

//go:noinline
func spin() {
	for {
		for start := time.Now(); time.Since(start) < 20*time.Millisecond; {
		}
		time.Sleep(60 * time.Millisecond)
	}
}

func main() {
	runtime.SetMutexProfileFraction(1)
	runtime.SetBlockProfileRate(1)
	http.HandleFunc("/work", func(http.ResponseWriter, *http.Request) {
		allocate()
		contend()
		runtime.GC() // which brings the heap profile up to date
	})
	listener, err := net.Listen("tcp", os.Args[1])
	if err != nil {
		panic(err)
	}
	fmt.Println(listener.Addr())
	go spin()
	panic(http.Serve(listener, nil))
}
