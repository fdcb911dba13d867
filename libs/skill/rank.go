package skill

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/r1/r1/libs/skill/graph"
)

// Ranked is a skill, and how well it suits a goal.
type Ranked struct {
	*Skill
	Score float64
	// Matched are the words of the goal, and of the stack, that it has.
	Matched []string
}

var stopWords = func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`a an and are as at be by can do for from has have how i if in into is it its
		me my no not of on or our should so that the their then this to up us use we when which will with you your
		add all any make new`) {
		set[word] = true
	}
	return set
}()

// stem drops the commonest English endings.
func stem(word string) string {
	for _, ending := range [...]string{"ations", "ation", "ings", "ing", "ies", "ed", "es", "s", "e", "y"} {
		if root, ok := strings.CutSuffix(word, ending); ok && len(root) >= 3 {
			return strings.TrimSuffix(root, "at")
		}
	}
	return word
}

// words visits the words of a text as they are written. Every byte beyond ASCII counts as a letter.
func words(text string, visit func(word string)) {
	start := 0
	for i := 0; i <= len(text); i++ {
		if i < len(text) && inWord[text[i]] {
			continue
		}
		if i > start {
			visit(text[start:i])
		}
		start = i + 1
	}
}

var inWord = func() (table [256]bool) {
	for c := range table {
		table[c] = c >= utf8.RuneSelf || unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c)) || c == '+' || c == '#'
	}
	return table
}()

// sieve is a hash of how a word starts, in either case. It passes over most words before they are stemmed.
func sieve(word string) (hash uint16) {
	for i := 0; i < min(3, len(word)) && word[i] < utf8.RuneSelf; i++ {
		hash = hash<<5 | uint16(word[i]&31)
	}
	return hash
}

type term struct {
	word   string
	weight float64
	// skills counts those that have it.
	skills int
}

type hit struct {
	*term
	count float64
}

// Weights in the ranking, and BM25's usual constants.
const (
	stackWeight, nameWeight = 0.4, 3
	saturation, lengthBias  = 1.2, 0.75
)

// Rank orders skills by BM25 over their names, descriptions and keywords. It makes one pass, so it needs no index.
func Rank(skills []*Skill, goal string, stack []string) []Ranked {
	terms, wanted := map[string]*term{}, new([1 << 15]bool)
	for _, source := range []term{{word: strings.Join(stack, " "), weight: stackWeight}, {word: goal, weight: 1}} {
		words(strings.ToLower(source.word), func(word string) {
			if !stopWords[word] {
				terms[stem(word)], wanted[sieve(word)] = &term{word: word, weight: source.weight}, true
			}
		})
	}
	var seen []hit
	spellings := map[string]*term{}
	hits, lengths, total := make([][]hit, len(skills)), make([]float64, len(skills)), 1.0
	for i, s := range skills {
		for field, text := range [...]string{s.Name, s.Description, s.Keywords} {
			words(text, func(word string) {
				lengths[i]++
				if !wanted[sieve(word)] {
					return
				}
				t, known := spellings[word]
				if !known {
					t = terms[stem(strings.ToLower(word))]
					spellings[word] = t
				}
				if t == nil {
					return
				}
				at := slices.IndexFunc(seen, func(h hit) bool { return h.term == t })
				if at < 0 {
					at, seen = len(seen), append(seen, hit{term: t})
					t.skills++
				}
				seen[at].count += [...]float64{nameWeight, 1, 1}[field]
			})
		}
		total += lengths[i]
		hits[i] = slices.Clone(seen)
		seen = seen[:0]
	}
	n, ranked := float64(len(skills)), make([]Ranked, len(skills))
	for _, t := range terms {
		t.weight *= math.Log(1 + (n-float64(t.skills)+0.5)/(float64(t.skills)+0.5))
	}
	for i, s := range skills {
		ranked[i] = Ranked{Skill: s, Matched: make([]string, 0, len(hits[i]))}
		damping := saturation * (1 - lengthBias + lengthBias*lengths[i]*n/total)
		for _, h := range hits[i] {
			ranked[i].Score += h.weight * h.count * (saturation + 1) / (h.count + damping)
			ranked[i].Matched = append(ranked[i].Matched, h.word)
		}
	}
	slices.SortFunc(ranked, func(a, b Ranked) int {
		if a.Score != b.Score {
			return cmp.Compare(b.Score, a.Score)
		}
		return strings.Compare(a.Name, b.Name)
	})
	return ranked
}

var stackMarks = map[string]string{
	"go.mod": "go golang", "package.json": "javascript node npm", "tsconfig.json": "typescript",
	"pyproject.toml": "python", "setup.py": "python", "requirements.txt": "python", "manage.py": "django",
	"conftest.py": "pytest", "Cargo.toml": "rust cargo", "pom.xml": "java maven", "build.gradle": "java gradle",
	"build.gradle.kts": "kotlin gradle", "Gemfile": "ruby", "composer.json": "php", "Dockerfile": "docker",
	"Chart.yaml": "helm kubernetes", ".py": "python", ".tsx": "react", ".jsx": "react", ".vue": "vue",
	".svelte": "svelte", ".tf": "terraform", ".sql": "sql", ".swift": "swift", ".csproj": "c# dotnet",
}

// Stack names the languages and tools that some files show.
func Stack(paths []string) []string {
	found := map[string]bool{}
	for _, name := range paths {
		for word := range strings.FieldsSeq(cmp.Or(stackMarks[path.Base(name)], stackMarks[path.Ext(name)])) {
			found[word] = true
		}
	}
	return graph.Names(found)
}
