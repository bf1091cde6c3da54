// Package texts is the subject of the trials of `profdb bench`.
package texts

import (
	"sort"
	"strconv"
	"strings"
)

//go:noinline
func checksum(text string, passes int) (sum uint32) {
	for pass := 0; pass < passes; pass++ {
		for i := 0; i < len(text); i++ {
			sum = (sum ^ uint32(text[i])) * 16777619
		}
	}
	return sum
}

//go:noinline
func validate(text string) (sum uint32) {
	for pass := 0; pass < 10; pass++ { // The trial edits this line.
		for i := 0; i < len(text); i++ {
			sum = (sum ^ uint32(text[i])) * 16777619
		}
	}
	return sum
}

// Parse spends half of its time in validate.
func Parse(text string) uint32 {
	return checksum(text, 10) + validate(text)
}

// Rank allocates, hashes and sorts.
func Rank(text string) []string {
	counts := map[string]int{}
	for _, word := range strings.Fields(text) {
		counts[word]++
	}
	var words []string
	for word := range counts {
		words = append(words, word)
	}
	sort.Strings(words)
	return words
}

// Lines is one tight loop, the kind that feels where the linker puts it.
func Lines(text string) (count int) {
	for i := 0; i < len(text); i++ {
		if text[i] == '\n' {
			count++
		}
	}
	return count
}

// Write makes a text of so many words.
func Write(words int) string {
	var text strings.Builder
	for i := 0; i < words; i++ {
		text.WriteString(strconv.Itoa(i * 7919 % 1000))
		text.WriteByte(" \n"[i%8/7])
	}
	return text.String()
}
