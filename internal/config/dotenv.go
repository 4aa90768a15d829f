package config

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
)

// An assignment is one NAME=value of a .env file.
type assignment struct {
	name, value string
	start, end  int // of the value as written, quotes included
	first, last int // of its lines
}

const blanks = " \t\u00a0"

// scanEnv reads the syntax of python-dotenv. It returns the numbers of the
// lines that it cannot read; their text may be a secret.
func scanEnv(text string) (found []assignment, unreadable []int) {
	for at, number := 0, 1; at < len(text); {
		line, _ := cutLine(text[at:])
		next := at + len(line)
		if body := strings.TrimSpace(line); body != "" && body[0] != '#' {
			if a, ok := scanAssignment(text, at, next); ok {
				found, next = append(found, a), a.last
			} else {
				unreadable = append(unreadable, number)
			}
		}
		number += max(1, strings.Count(text[at:next], "\n"))
		at = next
	}
	return found, unreadable
}

func scanAssignment(text string, first, last int) (assignment, bool) {
	left, right, ok := strings.Cut(text[first:last], "=")
	words := strings.Fields(left)
	if len(words) == 2 && words[0] == "export" {
		words = words[1:]
	}
	if !ok || len(words) != 1 {
		return assignment{}, false
	}
	body := strings.TrimLeft(right, blanks)
	a := assignment{name: strings.Trim(words[0], "'"), first: first, last: last, start: last - len(body)}
	if body == "" || body[0] != '"' && body[0] != '\'' {
		for _, comment := range []string{" #", "\t#"} {
			right, _, _ = strings.Cut(right, comment)
		}
		if a.value = strings.TrimSpace(right); a.value == "" {
			a.start = first + len(left) + 1
		}
		a.end = a.start + len(a.value)
		return a, true
	}
	value, size, closed := unquote(text[a.start:])
	a.value, a.end = value, a.start+size
	after, _ := cutLine(text[a.end:])
	a.last = a.end + len(after)
	after = strings.TrimSpace(after)
	return a, closed && (after == "" || after[0] == '#')
}

// unquote reads the quoted value that starts text, which may span lines.
func unquote(text string) (value string, size int, closed bool) {
	escaped, meant := `\'`, `\'`
	if text[0] == '"' {
		escaped, meant = `\'"abfnrtv`, "\\'\"\a\b\f\n\r\t\v"
	}
	var out strings.Builder
	for i := 1; i < len(text); i++ {
		switch c := text[i]; {
		case c == text[0]:
			return out.String(), i + 1, true
		case strings.HasPrefix(text[i:], "\r\n"):
		case c == '\\' && i+1 < len(text) && strings.IndexByte(escaped, text[i+1]) >= 0:
			i++
			out.WriteByte(meant[strings.IndexByte(escaped, text[i])])
		default:
			out.WriteByte(c)
		}
	}
	return "", 0, false
}

// loadEnv returns the variables of the .env at path, with a notice for each
// line that was skipped.
func loadEnv(path string) (env map[string]string, notices []string, err error) {
	text, err := ReadText(path)
	found, unreadable := scanEnv(text)
	for _, line := range unreadable {
		notices = append(notices, fmt.Sprintf("%s:%d: skipped: write NAME=value, and close any quote", path, line))
	}
	env = make(map[string]string, len(found))
	for _, a := range found {
		env[a.name] = substitute(a.value, func(reference string) string {
			name, fallback, hasFallback := strings.Cut(reference, ":-")
			if value, ok := env[name]; ok {
				return value
			}
			if value, ok := os.LookupEnv(name); ok {
				return value
			}
			if hasFallback {
				return fallback
			}
			return "${" + reference + "}" // part of a password, more likely than a reference to nothing
		})
	}
	return env, notices, err
}

// SetEnv writes variables to .env, and deletes those whose value is empty.
// Every other byte of the file stays.
func SetEnv(ctx context.Context, home Home, values map[string]string) error {
	if len(values) == 0 {
		return nil
	}
	return rewrite(ctx, home.EnvPath(), 0o600, func(text string) (string, error) { return editEnv(text, values) })
}

func editEnv(text string, values map[string]string) (string, error) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !IsVariable(name) {
			return "", fmt.Errorf("%q cannot name a variable; use letters, digits and _", name)
		}
		text = assign(text, name, values[name])
	}
	got := map[string]string{}
	found, _ := scanEnv(text)
	for _, a := range found {
		got[a.name] = a.value
	}
	for name, value := range values {
		if got[name] != value {
			return "", errors.New(".env has a quote that is never closed; mend it and try again")
		}
	}
	return text, nil
}

func assign(text, name, value string) string {
	found, _ := scanEnv(text)
	present := false
	for _, a := range slices.Backward(found) {
		switch {
		case a.name != name:
		case value == "":
			text = text[:a.first] + text[a.last:]
		default:
			text, present = text[:a.start]+quoteEnv(value)+text[a.end:], true
		}
	}
	if present || value == "" {
		return text
	}
	eol := lineEnd(text)
	return endLine(text, eol) + name + "=" + quoteEnv(value) + eol
}

func quoteEnv(value string) string {
	if strings.Trim(value, variableLetters+"./:@+=,%~-") == "" {
		return value
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`).Replace(value) + `"`
}

const variableLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

// IsVariable reports whether name can name an environment variable.
func IsVariable(name string) bool {
	return name != "" && strings.Trim(name, variableLetters) == "" && (name[0] < '0' || name[0] > '9')
}

// ServerVariable names the variable that holds one of a server's values, such as MCP_GITHUB_API_KEY.
func ServerVariable(server, label string) string {
	return strings.ToUpper(Identifier("MCP_" + server + "_" + label))
}

// Identifier turns every character outside A-Z, a-z, 0-9 and _ into _.
func Identifier(name string) string {
	return strings.Map(func(r rune) rune {
		if r < 128 && strings.IndexByte(variableLetters, byte(r)) >= 0 {
			return r
		}
		return '_'
	}, name)
}
