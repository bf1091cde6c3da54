package texts

import "testing"

var (
	text = Write(2000)
	sink int
)

func BenchmarkParse(b *testing.B) {
	for i := 0; i < b.N; i++ {
		sink += int(Parse(text))
	}
}

func BenchmarkRank(b *testing.B) {
	for i := 0; i < b.N; i++ {
		sink += len(Rank(text))
	}
}

func BenchmarkLines(b *testing.B) {
	for i := 0; i < b.N; i++ {
		sink += Lines(text)
	}
}

func BenchmarkWrite(b *testing.B) {
	for i := 0; i < b.N; i++ {
		sink += len(Write(2000))
	}
}
