//go:build integration

package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/pack"
	"github.com/r1/r1/libs/settings"
	"github.com/r1/r1/libs/testenv"
	"github.com/r1/r1/services/host"
)

// daemon starts a server on a free loopback port, and returns that address once a path answers.
func (w *world) daemon(ready string, command func(address string) *exec.Cmd) string {
	address := freeAddress(w)
	cmd := command(address)
	cmd.Env = append(cmd.Env, w.env...)
	w.must(cmd.Start())
	w.Cleanup(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
	testenv.Eventually(w, cmd.Path+" answers", func() bool {
		resp, err := http.Get("http://" + address + ready)
		return err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK
	})
	return address
}

// minio starts a store, and returns its keys and its URL as variables.
func (w *world) minio() settings.Environ {
	address := w.daemon("/minio/health/cluster", func(address string) *exec.Cmd {
		cmd := exec.Command("minio", "server", "--address", address, w.dir+"/s3")
		cmd.Env = []string{
			"MINIO_ROOT_USER=test-user", "MINIO_ROOT_PASSWORD=test-password", "MINIO_UPDATE=off", "MINIO_BROWSER=off",
		}
		return cmd
	})
	return settings.Environ{"AWS_ACCESS_KEY_ID=test-user", "AWS_SECRET_ACCESS_KEY=test-password", "URL=http://" + address}
}

func TestRealS3HoldsThePacks(t *testing.T) {
	testenv.Need(t, "minio")
	w := newWorld(t, answerProject, turns(fix, done))
	store := w.minio()
	team := newTeam(w, append(store, "R1_S3_URL="+store.Get("URL")+"/packs/team")...)
	packLife(team)
	inBucket, _ := filepath.Glob(w.dir + "/s3/packs/team/packs/sha256/*")
	onDisk, _ := filepath.Glob(team.hub.home + "/objects/??/*")
	equal(w, "archives in the bucket, and on disk", fmt.Sprint(len(inBucket), len(onDisk)), "4 0")
}

func TestRealOCIRegistryTakesALargePackAndGivesItBack(tt *testing.T) {
	testenv.Need(tt, "docker-registry")
	t := newTeam(newWorld(tt, nil, nil))
	reference := "oci://" + t.daemon("/v2/", func(address string) *exec.Cmd {
		const config = "version: 0.1\nstorage: {filesystem: {rootdirectory: %s/oci}}\nhttp: {addr: %q}\n"
		t.write(files{"../oci.yml": fmt.Sprintf(config, t.dir, address)})
		return exec.Command("docker-registry", "serve", t.dir+"/oci.yml")
	}) + "/team/demo"
	t.make("demo", "1.0.0")
	t.hub.pack(0, "push", "demo", reference)
	t.pack(0, "install", reference+":1.0.0")

	bulk, noise := files{}, rand.NewChaCha8([32]byte{})
	for i := range 1100 {
		content := make([]byte, 14<<10)
		_, _ = noise.Read(content)
		bulk[fmt.Sprint("demo/demo/assets/", i)] = string(content)
	}
	t.hub.write(bulk)
	t.make("demo", "1.0.0")
	t.contains(t.hub.pack(1, "push", "demo", reference), "raise the version")
	t.hub.exec("chmod", "+x", "demo/demo/assets/1")
	t.make("demo", "1.1.0")
	t.hub.pack(0, "push", "demo", reference)
	t.contains(t.pack(0, "update", "--yes"), "demo@1.1.0", "an executable file: demo/assets/1")
	t.exec("diff", "-r", "../hub/demo", ".r1/skills/packs/demo")
	t.exec("test", "-x", ".r1/skills/packs/demo/demo/assets/1")
}

func TestRealCosignSharesKeysAndVerifiesAPack(t *testing.T) {
	testenv.Need(t, "cosign")
	w := newWorld(t, nil, nil)
	w.env = append(w.env, "COSIGN_PASSWORD=a password")
	w.exec("cosign", "generate-key-pair")
	w.exits(0, "keys", "generate", "ours")
	equal(w, "our key, as cosign reads it", w.exec("cosign", "public-key", "--key", "ours.key"), w.disk("ours.pub"))
	w.pack(0, "init", "demo")
	w.pack(0, "sign", "demo", "--key", "cosign.key")
	verify := func(key string) error {
		cmd := exec.Command("cosign", "verify-blob-attestation", "--key", key, "--insecure-ignore-tlog",
			"--type", pack.PredicateType, "--bundle", "demo/pack.sigstore.json", "demo/pack.yaml")
		cmd.Dir, cmd.Env = w.repo, w.env
		out, err := cmd.CombinedOutput()
		t.Log(string(out))
		return err
	}
	w.must(verify("cosign.pub"))
	equal(w, "another key is refused", verify("ours.pub") != nil, true)
	w.edit("demo/pack.yaml", "0.1.0", "0.1.1")
	equal(w, "a changed file is refused", verify("cosign.pub") != nil, true)
}

// BenchmarkSearch asks a running registry, over HTTP, about 10,000 versions of 5,000 packs. They enter the log as
// events, with no archives.
func BenchmarkSearch(b *testing.B) {
	w := newWorld(b, nil, nil)
	w.env, w.program = append(w.env, "R1_TOKEN="+registryToken), w.built()
	home, err := host.Open(w.env)
	w.must(err)
	topics := []string{"database", "review", "deploy", "testing", "python", "frontend", "security", "release"}
	for i := range 10_000 {
		pin := contracts.Pack{
			Name:    fmt.Sprint(topics[i/2%8], "-", i/2),
			Version: fmt.Sprintf("1.%d.0", i%2),
			Digest:  contracts.DigestOf(fmt.Append(nil, i)),
		}
		const format = "Skills for %s and %s work, as one team does it from day to day in its services"
		about := fmt.Sprintf(format, topics[i%7], topics[i%5])
		published := contracts.PackPublished{Pack: pin, Description: about, Skills: topics[:4], After: i}
		w.must(journal.Post(b.Context(), home.Bus, home.Keys[contracts.PackRegistry], contracts.ReceiptLog, published))
	}
	home.Close()
	start := time.Now()
	_, url := w.serveRegistry("127.0.0.1:0")
	ready := time.Since(start)
	var times []time.Duration
	for b.Loop() {
		queries := []string{"", "python+security", "team", "deploy-42", "nothing", "e&after=1:python-9"}
		query, start := queries[len(times)%len(queries)], time.Now()
		if status, body := w.get(url+"/v1/packs?q="+query, registryToken); status != http.StatusOK {
			b.Fatal(body)
		}
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	b.ReportMetric(ready.Seconds(), "start-s")
	atMost(b, "p99-ms", times[len(times)*99/100].Seconds()*1000, 50)
}
