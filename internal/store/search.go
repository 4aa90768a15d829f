package store

import (
	"context"
	"slices"
	"strings"
	"unicode"
)

// Search calls visit with what was said outside the terminal that holds all the
// words, in any case, the latest first, until it returns false.
func (s *Store) Search(ctx context.Context, words []string, before int64, visit func(Said) bool) error {
	longest := ""
	for _, word := range words {
		if len(word) > len(longest) {
			longest = word
		}
	}
	matching := func(said Said) bool {
		text := strings.ToLower(said.Text)
		lacks := func(word string) bool { return !strings.Contains(text, strings.ToLower(word)) }
		return slices.ContainsFunc(words, lacks) || visit(said)
	}
	// A pattern stops at the NUL that begins content with attachments, so such rows are all read.
	return while(ctx, s, scanSaid, matching, selectSaid+"WHERE m.id < ? AND "+spoken("m")+
		" AND (m.content GLOB ? OR m.content < char(1)) AND s.source != 'cli' ORDER BY m.id DESC", before, anyCase(longest))
}

// anyCase returns a glob for text that contains a word. LIKE would know only the cases of ASCII.
func anyCase(word string) string {
	var glob strings.Builder
	for _, r := range strings.ToLower(word) {
		cases := string(r)
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			cases += string(other)
		}
		if r == 'i' {
			cases += "İ" // the one capital that folding leaves out
		}
		if cases != string(r) || strings.ContainsRune("*?[", r) {
			cases = "[" + cases + "]"
		}
		glob.WriteString(cases)
	}
	return "*" + glob.String() + "*"
}
