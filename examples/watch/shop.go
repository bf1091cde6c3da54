// A small shop that is its own customer. It prints the address at which it serves.
package main

import (
	"crypto/sha512"
	"fmt"
	"hash/crc32"
	"io"
	"net"
	"net/http"
	_ "net/http/pprof"
	"sort"
	"time"
)

const cartSize = 400

var (
	products [8000]int // their codes, in order
	picture  [300 << 10]byte
)

//go:noinline
func findProduct(code int) int {
	return sort.SearchInts(products[:], code)
}

//go:noinline
func priceCart() (total int) {
	for item := 0; item < cartSize; item++ {
		total += findProduct(products[item*7919%len(products)]) % 100
	}
	return total
}

//go:noinline
func drawReceipt() (ink uint32) {
	for round := 0; round < 3; round++ {
		for _, pixel := range picture {
			ink = crc32.IEEETable[byte(ink)^pixel] ^ ink>>8
		}
	}
	return ink
}

func checkout(w http.ResponseWriter, _ *http.Request) {
	signature := sha512.Sum512(picture[:])
	fmt.Fprintf(w, "total %d, receipt %x, signed %x\n", priceCart(), drawReceipt(), signature[:4])
}

func buy(url string) {
	for range time.Tick(8 * time.Millisecond) {
		if answer, err := http.Get(url); err == nil {
			io.Copy(io.Discard, answer.Body)
			answer.Body.Close()
		}
	}
}

func main() {
	for i := range products {
		products[i] = 3 * i
	}
	http.HandleFunc("/checkout", checkout)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	fmt.Println(listener.Addr())
	go buy("http://" + listener.Addr().String() + "/checkout")
	panic(http.Serve(listener, nil))
}
