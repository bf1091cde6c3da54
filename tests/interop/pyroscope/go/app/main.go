// Does each kind of work that Go can profile, under Pyroscope's SDK, until its input is closed.
//
//	app URL TOKEN
package main

import (
	"context"
	"io"
	"log"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/grafana/pyroscope-go"
)

var (
	kept  [][]byte
	total int
)

//go:noinline
func hotSpin() {
	for end := time.Now().Add(60 * time.Millisecond); time.Now().Before(end); {
		for i := range 1_000_000 {
			total += i * i
		}
	}
}

//go:noinline
func hotAllocate() {
	kept = append(kept[max(len(kept)-8, 0):], make([]byte, 4<<20))
}

//go:noinline
func hotContend() {
	var lock sync.Mutex
	lock.Lock()
	go lock.Lock()
	time.Sleep(20 * time.Millisecond)
	lock.Unlock()
}

//go:noinline
func hotWait() {
	<-time.After(100 * time.Millisecond)
}

//go:noinline
func hotPark() {
	select {}
}

func main() {
	runtime.SetMutexProfileFraction(1)
	runtime.SetBlockProfileRate(1)
	profiler, err := pyroscope.Start(pyroscope.Config{
		ApplicationName:   "go.app",
		ServerAddress:     os.Args[1],
		BasicAuthUser:     "anyone",
		BasicAuthPassword: os.Args[2],
		Tags:              map[string]string{"region": "eu"},
		UploadRate:        time.Second,
		ProfileTypes: []pyroscope.ProfileType{
			pyroscope.ProfileCPU, pyroscope.ProfileGoroutines,
			pyroscope.ProfileAllocObjects, pyroscope.ProfileAllocSpace,
			pyroscope.ProfileInuseObjects, pyroscope.ProfileInuseSpace,
			pyroscope.ProfileMutexCount, pyroscope.ProfileMutexDuration,
			pyroscope.ProfileBlockCount, pyroscope.ProfileBlockDuration,
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	for range 50 {
		go hotPark()
	}
	go func() {
		for {
			pyroscope.TagWrapper(context.Background(), pyroscope.Labels("endpoint", "/cart"),
				func(context.Context) { hotSpin() })
			hotAllocate()
			hotContend()
			hotWait()
		}
	}()
	_, _ = io.Copy(io.Discard, os.Stdin)
	if err := profiler.Stop(); err != nil {
		log.Fatal(err)
	}
}
