package pack

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/ed25519"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sigstore/sigstore/pkg/signature"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk/folder"
	"github.com/r1/r1/libs/skill/prove"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func sample(more ...File) *Pack { return must(assemble(append(must(Starter("demo")), more...))) }

func file(name, content string) File { return File{Name: name, Content: []byte(content)} }

func keyPair(seed byte, packs ...string) (ed25519.PrivateKey, Publisher) {
	private := ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize))
	return private, Publisher{fmt.Sprint("publisher-", seed), must(keyOf(private.Public())).PEM, packs}
}

func sign(p *Pack, key ed25519.PrivateKey) *Pack {
	signed, _, err := p.Sign(must(signature.LoadDefaultSigner(key)))
	return must(signed, err)
}

func edited(p *Pack, name string, edit func(*File)) *Pack {
	files := slices.Clone(p.Files)
	edit(&files[slices.IndexFunc(files, func(f File) bool { return f.Name == name })])
	return must(assemble(slices.DeleteFunc(files, func(f File) bool { return f.Name == "" })))
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), want) {
		t.Errorf("want a refusal that says %q, got %v", want, err)
	}
}

func TestOnlyTheSignedFilesOfATrustedPublisherVerify(t *testing.T) {
	ours, trusted := keyPair(1, "de*")
	narrow, limited := keyPair(2, "other")
	stranger, _ := keyPair(3)
	good, old := sign(sample(file("a", "x")), ours), sign(sample(), ours)
	trust := Trust{
		Publishers: []Publisher{limited, trusted},
		Revoked:    map[contracts.Digest][]Revocation{old.Digest: {{Reason: "leaks"}}},
	}
	pin, err := trust.Verify(must(FromArchive(bytes.NewReader(good.Archive()))))
	if err != nil || pin.Publisher != trusted.Name || pin.Digest != good.Digest {
		t.Fatal(pin, err)
	}
	for want, p := range map[string]*Pack{
		"is not signed":          sample(),
		"is not trusted":         sign(good, stranger),
		"is trusted only for":    sign(good, narrow),
		"a was changed":          edited(good, "a", func(f *File) { f.Content = []byte("y") }),
		"executable bit of a":    edited(good, "a", func(f *File) { f.Executable = true }),
		"a was removed":          edited(good, "a", func(f *File) { f.Name = "" }),
		"b was added":            must(assemble(append(slices.Clone(good.Files), file("b", "")))),
		r1AgentFile + " was add": must(assemble(append(slices.Clone(good.Files), file(r1AgentFile, "")))),
		"is not good": edited(good, BundleFile, func(f *File) {
			f.Content = bytes.Replace(f.Content,
				[]byte("in-toto"), []byte("in-tata"), 1)
		}),
		"not a Sigstore bundle": edited(good, BundleFile, func(f *File) { f.Content = []byte("{}") }),
		"was revoked (leaks)":   old,
	} {
		_, err := trust.Verify(p)
		refused(t, err, want)
	}
}

func TestAFileManagersLitterIsNoPartOfAPack(t *testing.T) {
	files := map[string]string{MetaFile: "name: demo\nversion: 1.0.0\n"}
	clean := must(FromFolder(folder.Of("demo", files)))
	files[".DS_Store"], files["skills/Thumbs.db"] = "x", "x"
	if got := must(FromFolder(folder.Of("demo", files))); got.Digest != clean.Digest {
		t.Errorf("it holds %v", got.Files)
	}
}

// tarOf writes headers with no content, so that a reader which waited for it would find the archive cut short.
func tarOf(headers ...tar.Header) []byte {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	w := tar.NewWriter(zipped)
	for _, h := range headers {
		must(0, w.WriteHeader(&h))
	}
	_ = errors.Join(w.Close(), zipped.Close())
	return out.Bytes()
}

func badArchives() map[string][]byte {
	named := func(names ...string) []byte {
		var headers []tar.Header
		for _, name := range names {
			headers = append(headers, tar.Header{Name: name})
		}
		return tarOf(headers...)
	}
	whole := sample().Archive()
	return map[string][]byte{
		`"../x" escapes`:        named("../x"),
		`"/etc/x" escapes`:      named("/etc/x"),
		`"a/../../x" escapes`:   named("a/../../x"),
		`"../d" escapes`:        named("../d/"),
		"backslash":             named(`a\..\x`),
		"invisible":             named("a\u202Eb"),
		"has .git":              named("a/.Git/config"),
		"folders":               named(strings.Repeat("a/", 20) + "b"),
		`"a" and "A" collide`:   named("a", "A"),
		`"a/" and "A/" collide`: named("a/x", "A/y"),
		`"a" and "a/" collide`:  named("a", "a/b"),
		`"b" and "b" collide`:   named("b", "b"), "\"é\" and \"e\u0301\" collide": named("é", "e\u0301"),
		`"s" is a link`:        tarOf(tar.Header{Name: "s", Typeflag: tar.TypeSymlink, Linkname: "x"}),
		`"h" is a link`:        tarOf(tar.Header{Name: "h", Typeflag: tar.TypeLink, Linkname: "x"}),
		"special file":         tarOf(tar.Header{Name: "p", Typeflag: tar.TypeFifo}),
		"limit of 256 MiB":     tarOf(tar.Header{Name: "big", Size: 1 << 40}),
		"no pack.yaml":         named("a"),
		"not a whole tar.gz":   whole[:len(whole)-3],
		"gzip: invalid header": []byte("PK\x03\x04 a zip file"),
	}
}

func TestABadArchiveIsRefusedWithTheCause(t *testing.T) {
	all, many := badArchives(), make([]tar.Header, maxFiles+1)
	for i := range many {
		many[i].Name = fmt.Sprint(i)
	}
	all["more than 20000 files"] = tarOf(many...)
	for want, archive := range all {
		_, err := FromArchive(bytes.NewReader(archive))
		refused(t, err, want)
	}
}

func FuzzFromArchive(f *testing.F) {
	archives := badArchives()
	archives[""] = sample(File{"bin/é", true, []byte("x")}).Archive()
	for _, archive := range archives {
		var plain bytes.Buffer
		if zipped, err := gzip.NewReader(bytes.NewReader(archive)); err == nil {
			_, _ = plain.ReadFrom(zipped)
		}
		f.Add(plain.Bytes())
	}
	f.Fuzz(func(t *testing.T, plain []byte) {
		var archive bytes.Buffer // The fuzzer could not get past gzip's checksum.
		zipped := must(gzip.NewWriterLevel(&archive, gzip.NoCompression))
		_, _ = zipped.Write(plain)
		zipped.Close()
		p, err := FromArchive(&archive)
		if err != nil {
			refused(t, err, "")
			return
		}
		for _, f := range p.Files {
			if !filepath.IsLocal(f.Name) {
				t.Fatalf("%q escapes", f.Name)
			}
		}
		if again, err := FromArchive(bytes.NewReader(p.Stored())); err != nil || again.Digest != p.Digest {
			t.Fatalf("it does not survive a round trip: %v", err)
		}
	})
}

func TestReleaseChecks(t *testing.T) {
	check := func(p *Pack) error { return p.Check(t.Context(), prove.Constitution{}, nil) }
	if err := check(sample(file("docs.md", "AKIA"+"IOSFODNN7EXAMPLE and -----BEGIN PRIVATE KEY-----\n..."))); err != nil {
		t.Error(err)
	}
	private, _, _ := GenerateKey("")
	const graph = `{"schema_version": 1, "skill_id": "g", "skill_version": 1,
		"lineage": {"kind": "human", "authored_at": "2026-01-01T00:00:00Z"},
		"schemas": {"inputs": {"type": "int"}, "outputs": {"type": "int"}}, "graph": {"nodes": {}, "return": 1},
		"tests": [{"kind": "golden", "name": "t", "fixture_input": 0, "expect_predicate": "outputs == %d"}]}`
	for want, f := range map[string]File{
		"demo/.env:2: this looks like a secret": file(".env", "\nKEY=AKIA"+"Q7ZRT4PL9WN2KD6B"),
		"demo/me.key:1: this looks like":        file("me.key", string(private)),
		"a manifest needs":                      file("m/manifest.json", `{"whenToUse": []}`),
		"has no proof":                          file("g/skill.r1.json", fmt.Sprintf(graph, 1)),
		"test-failed":                           file("g/skill.r1.json", fmt.Sprintf(graph, 2)),
		"the same name":                         file("z/demo/SKILL.md", "Again."),
	} {
		refused(t, check(sample(f)), want)
	}
}

func TestVersionsAreChosenByMinimum(t *testing.T) {
	var releases []Release
	for _, v := range strings.Fields("1.10.0 1.2.0 1.9.0 2.0.0-rc.1 1.11.0 1.3.0") {
		releases = append(releases,
			Release{contracts.Pack{Name: "a", Version: v}, map[string]string{"1.11.0": "bad", "1.3.0": "bad"}[v]})
	}
	for need, want := range map[string]string{
		"a":            "1.10.0",
		"a@latest":     "1.10.0",
		"a@v1.2.0":     "1.2.0",
		"a >= 1.3.0":   "1.9.0",
		"a@2.0.0-rc.1": "2.0.0-rc.1",
		"a@1.3.0":      "was revoked",
		"a>=3.0.0":     "not in the registry",
	} {
		got, err := Choose(releases, must(ParseNeed(need)))
		if got.Version != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %v, %v", need, got, err)
		}
	}
	m := must(parseMeta([]byte("\uFEFFname: x\r\nversion: 1.0.0\r\nmin_r1_version: 2.0.0\r\n" +
		"dependencies: [a, b@1.0.0, 'c >= 2.0.0', {name: d, min_version: 3.0.0}]\r\n")))
	got := fmt.Sprint(m.Dependencies)
	if got != "[a b>=1.0.0 c>=2.0.0 d>=3.0.0]" || m.RunsOn("v1.9.0") == nil || m.RunsOn("v2.0.0") != nil {
		t.Error(got)
	}
	for _, bad := range []string{
		"name: ../x\nversion: 1.0.0",
		"name: x\nversion: 1.0",
		"name: x\nversion: 1.0.0+a",
		"name: x\nversion: 1.0.0\ndependencies: [x]",
	} {
		_, err := parseMeta([]byte(bad))
		refused(t, err, MetaFile)
	}
}

func FuzzSignature(f *testing.F) {
	key, publisher := keyPair(1, "*")
	for _, file := range sign(sample(), key).Files {
		f.Add(file.Content)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, name := range []string{BundleFile, r1AgentFile} {
			p, err := assemble(append(must(Starter("demo")), file("added", "after signing"), File{Name: name, Content: data}))
			if err == nil {
				if _, err := (Trust{Publishers: []Publisher{publisher}}).Verify(p); err == nil {
					t.Errorf("%s vouches for a file that was never signed", name)
				}
			}
		}
		if m, err := parseMeta(data); err == nil && CheckName(m.Name) != nil {
			t.Errorf("a pack is called %q", m.Name)
		}
	})
}

func TestAPackThatR1SignedMustBeSignedAgain(t *testing.T) {
	p := must(assemble([]File{file(MetaFile, "name: demo\nversion: 0.1.0\n"), file(r1AgentFile, "{}")}))
	_, err := Trust{}.Verify(p)
	refused(t, err, "sign it again with r1 skills pack sign")
}

func FuzzNeed(f *testing.F) {
	f.Add("tools@1.2.3")
	f.Fuzz(func(t *testing.T, s string) {
		if need, err := ParseNeed(s); err == nil && !filepath.IsLocal(need.Name) {
			t.Errorf("%q leaves its folder", need.Name)
		}
	})
}
