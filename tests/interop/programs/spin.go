// Writes CPU, heap, mutex and block profiles of itself into the working folder.
package main

import (
	"context"
	"os"
	"runtime"
	"runtime/pprof"
	"sync"
	"time"
)

var kept [][]byte

func mix(x uint64) uint64 { return x*6364136223846793005 + x>>7 }

//go:noinline
func spin(span time.Duration) (x uint64) {
	for start := time.Now(); time.Since(start) < span; {
		for i := uint64(0); i < 100000; i++ {
			x = mix(x + i)
		}
	}
	return x
}

func contend() {
	var lock sync.Mutex
	var group sync.WaitGroup
	for i := 0; i < 8; i++ {
		group.Add(1)
		go func() {
			lock.Lock()
			kept = append(kept, make([]byte, 4<<20))
			time.Sleep(5 * time.Millisecond)
			lock.Unlock()
			group.Done()
		}()
	}
	group.Wait()
}

func create(name string) *os.File {
	file, err := os.Create(name + ".pprof")
	if err != nil {
		panic(err)
	}
	return file
}

func main() {
	runtime.SetMutexProfileFraction(1)
	runtime.SetBlockProfileRate(1)
	pprof.StartCPUProfile(create("cpu"))
	pprof.Do(context.Background(), pprof.Labels("phase", "spin"), func(context.Context) {
		spin(500 * time.Millisecond)
	})
	pprof.StopCPUProfile()
	contend()
	runtime.GC()
	for _, name := range []string{"heap", "mutex", "block"} {
		pprof.Lookup(name).WriteTo(create(name), 0)
	}
	pprof.Lookup("heap").WriteTo(create("text"), 1)
}
