package skill

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
	"github.com/r1/r1/libs/text/safeyaml"
)

// Limits on a SKILL.md. The first is far above any real one, which must fit a prompt. The second is the standard's.
const (
	maxBytes       = 512 << 10
	maxDescription = 1024
)

// Author is the name of the skill that tells a model how to write deterministic ones.
const Author = "skill-author"

var (
	// roleNames has the names of the built-in skills for the roles, by which a skill can also say whom it is for.
	roleNames = map[string]contracts.Role{
		"planner": contracts.Planner, "implementer": contracts.Executor,
		"reviewer": contracts.Critic, "prober": contracts.Verifier,
	}
	standardName = lazy.Regexp(`^[a-z0-9]+([-_][a-z0-9]+)*$`)
	keyLine      = lazy.Regexp(`^(\s*)([A-Za-z][\w-]*):(?:\s+(.*))?$`)
)

// front is what r1 reads of the front matter.
type front struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description"`
	Metadata    struct {
		Roles string `yaml:"roles"`
	} `yaml:"metadata"`
}

const lettersLost = "some of its letters are lost, since it is not UTF-8; save it as that"

// take keeps a Markdown file's text, if it can be used.
func (s *Skill) take(file string, data []byte, err error) bool {
	switch decoded := text.Decode(data); {
	case err != nil:
		s.fail(file, 1, "%v", err)
	case len(data) > maxBytes:
		s.fail(file, 1, "it is over %d KiB; move the detail to other files beside it", maxBytes>>10)
	case strings.Contains(decoded, "\x00"):
		s.fail(file, 1, "it is not text, or is UTF-16 with no byte-order mark; save it as UTF-8")
	default:
		if !utf8.ValidString(decoded) {
			s.warn(file, 1, lettersLost)
		}
		s.Text = strings.ToValidUTF8(decoded, "\uFFFD")
		s.Digest = contracts.DigestOf([]byte(s.Text))
	}
	return !s.Broken
}

// readMarkdown loads whatever can be loaded, and warns of each departure from the standard.
func (s *Skill) readMarkdown(file string) {
	if data, err := s.folder.Read(file); !s.take(file, data, err) {
		return
	}
	if file != "SKILL.md" {
		s.warn(file, 1, "other tools look only for SKILL.md, in capitals")
	}
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(s.Text), "\n")
	f, body := s.front(file, lines)
	line := func(key string) int {
		sets := func(l string) bool { return strings.HasPrefix(strings.TrimSpace(l), key+":") }
		return 1 + max(0, slices.IndexFunc(lines[:body], sets))
	}
	role, isRole := roleNames[s.Name]
	f.Name = strings.TrimSpace(f.Name)
	switch {
	case f.Name == "" && body > 0:
		s.warn(file, 1, "it has no name, so it takes its folder's")
	case f.Name == "":
	case !standardName.MatchString(f.Name) || len(f.Name) > 64:
		s.warn(file, line("name"), "the name %q is not up to 64 lower-case letters, digits and hyphens, "+
			"so it takes its folder's", text.Line(f.Name, 80))
	case f.Name != s.Name:
		s.warn(file, line("name"), "the name %s differs from the folder's", f.Name)
		if !isRole {
			s.Name = f.Name
		}
	}
	s.Description = strings.Join(strings.Fields(f.Description), " ")
	if utf8.RuneCountInString(s.Description) > maxDescription {
		s.warn(file, line("description"), "the description is over %d characters, and is cut short", maxDescription)
		s.Description = string([]rune(s.Description)[:maxDescription])
	} else if s.Description == "" {
		s.Description = text.Line(strings.Join(lines[body:min(len(lines), body+8)], " "), 200)
		if body > 0 {
			s.warn(file, line("description"), "it has no description, so it is selected by its first lines")
		}
	}
	for word := range strings.FieldsSeq(strings.ReplaceAll(f.Metadata.Roles, ",", " ")) {
		if role, ok := roleNames[word]; ok {
			s.Roles = append(s.Roles, role)
		} else if role := contracts.Role(word); role == contracts.Executor || role == contracts.Critic {
			s.Roles = append(s.Roles, role)
		} else {
			s.warn(file, line("roles"), "unknown role %q; use planner, executor, critic or prober", word)
		}
	}
	s.always = isRole || s.Roles != nil
	if s.Roles == nil {
		s.Roles = []contracts.Role{cmp.Or(role, contracts.Executor)}
	}
}

// front returns the front matter, and the index of the line after it.
func (s *Skill) front(file string, lines []string) (f front, body int) {
	isFence := func(line string) bool { return strings.TrimSpace(line) == "---" }
	start := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) != "" })
	if start < 0 || !isFence(lines[start]) {
		s.warn(file, 1, "it has no front matter, so it takes its folder's name and is selected by its first lines")
		return f, 0
	}
	header := lines[start+1:]
	end := slices.IndexFunc(header, func(line string) bool { return isFence(line) && !strings.HasPrefix(line, " ") })
	if end < 0 {
		s.warn(file, start+1, "the front matter is not closed with ---")
		return loosely(header), start + 1
	}
	err := safeyaml.Unmarshal([]byte(strings.Join(header[:end], "\n")), &f)
	if err != nil {
		at, why := 1, err.Error()
		if syntax := yaml.Error(nil); errors.As(err, &syntax) && syntax.GetToken() != nil {
			at, why = syntax.GetToken().Position.Line, syntax.GetMessage()
		}
		s.warn(file, start+1+at, "the front matter was read line by line, since YAML refuses it (%s); "+
			"put the value in quotes", text.Line(why, 120))
		f = loosely(header[:end])
	}
	return f, start + end + 2
}

// loosely reads front matter that is not YAML, as when a description has a colon in it.
func loosely(lines []string) (f front) {
	var into *string
	for _, line := range lines {
		line = text.AsSeen(line)
		m := keyLine().FindStringSubmatch(line)
		switch {
		case m != nil && m[1] == "":
			into = map[string]*string{"name": &f.Name, "description": &f.Description}[m[2]]
			if into != nil {
				*into = strings.Trim(m[3], "\"'>| ")
			}
		case m != nil && m[2] == "roles" && into == nil:
			f.Metadata.Roles = strings.Trim(m[3], "\"'[] ")
		case into != nil && strings.HasPrefix(line, " "):
			*into += " " + strings.TrimSpace(line)
		}
	}
	return f
}
