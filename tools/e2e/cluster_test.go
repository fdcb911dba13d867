//go:build integration

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob/s3"
	"github.com/r1/r1/libs/client"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/settings"
	"github.com/r1/r1/libs/testenv"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/services/host/provision"
)

// The test binary is also the NATS server that r1 is built with, when it is run by that name.
func init() {
	programs["nats-server"] = func() int {
		options, err := server.ProcessConfigFile(os.Args[1])
		if err != nil {
			panic(err)
		}
		s := server.New(options)
		s.ConfigureLogger()
		s.Start()
		s.WaitForShutdown()
		return 0
	}
}

// cluster is each service in a process of its own, with its own folder and secret, on three NATS nodes with the chart's
// accounts, and MinIO.
type cluster struct {
	*office
	nodes     [3]*process
	addresses []string
	services  map[string][]*process
	started   int
	// links[i] carries the route from a node to the next, and store all that goes to MinIO.
	links [3]*valve
	store *valve
}

var routine = regexp.MustCompile(`(?m)^.*"msg":"request".*\n`)

func newCluster(t *testing.T, script scripted.Script, policy string, env ...string) *cluster {
	return clusterOn(newWorld(t, answerProject, script), policy, env...)
}

func clusterOn(w *world, policy string, env ...string) *cluster {
	testenv.Need(w, "minio")
	t := w.TB
	c := &cluster{office: apart(w, append(env, "R1_SANDBOX=landlock")...), services: map[string][]*process{}}
	c.host.exits(0, "provision", "secrets", "secrets")
	accounts, err := os.ReadFile("../../helm/r1/files/accounts.conf")
	w.must(err)
	routes := []string{freeAddress(w), freeAddress(w), freeAddress(w)}
	for i := range c.nodes {
		// Each node dials only the next. Two that dialled each other could both drop the other's route as a duplicate.
		c.links[i] = newValve(w, routes[(i+1)%len(routes)])
		// The node advertises an address that refuses, so that no route goes round the valves.
		advertised := newValve(w, routes[i])
		advertised.set(refusing)
		c.addresses = append(c.addresses, freeAddress(w))
		const format = `server_name: n%d
listen: %q
jetstream {store_dir: nats%[1]d, sync_interval: always}
cluster {name: r1, listen: %[3]q, advertise: %q, routes: ["nats://%s"]}
include accounts.conf
`
		config := fmt.Sprintf(format, i, c.addresses[i], routes[i], advertised.address, c.links[i].address)
		c.host.write(files{"accounts.conf": string(accounts), fmt.Sprint("nats", i, ".conf"): config})
		c.startNode(i)
	}
	store := w.minio()
	bucket, err := s3.Open(store.Get("URL")+"/r1-store", store.Get)
	w.must(err)
	w.must(bucket.Prepare(t.Context()))
	c.store = newValve(w, strings.TrimPrefix(store.Get("URL"), "http://"))
	c.host.write(files{"../.config/r1/server.yaml": policy})
	c.host.env = slices.Concat(c.host.env, store, []string{
		"R1_NATS_URL=nats://" + strings.Join(c.addresses, ",nats://"),
		"R1_S3_URL=http://" + c.store.address + "/r1-store",
	})
	t.Cleanup(func() {
		for name, replicas := range c.services {
			for _, p := range replicas {
				if log := p.stderr.String(); strings.Contains(log, "DATA RACE") || strings.Contains(log, "panic") || t.Failed() {
					t.Errorf("%s:\n%s", name, text.Ends(routine.ReplaceAllString(log, ""), 3000))
				}
			}
		}
	})
	return c
}

func (c *cluster) startNode(i int) {
	node := *c.host
	node.program = c.alias("nats-server")
	passwords, err := provision.Folder(c.host.repo + "/secrets").Get("nats")
	c.must(err)
	for name, value := range passwords {
		node.env = append(slices.Clip(node.env), name+"="+string(value))
	}
	c.nodes[i] = node.start(fmt.Sprint("nats", i, ".conf"))
}

// machine returns a new machine that has one service's secret, and no other.
func (c *cluster) machine(service string) *world {
	m := *c.host
	c.started++
	m.repo = fmt.Sprint(c.dir, "/machines/", c.started)
	m.home = m.repo + "/state"
	m.env = append(slices.Clone(m.env), "R1_HOME="+m.home, "R1_SECRETS="+m.repo+"/secrets")
	c.must(os.CopyFS(m.repo+"/secrets/"+service, os.DirFS(c.host.repo+"/secrets/"+service)))
	return &m
}

// run starts a replica of each service that is named, and returns their URLs once they are ready.
func (c *cluster) run(services ...string) (urls []string) {
	var started []*process
	for _, name := range services {
		p := c.machine(name).start("serve", name, "--listen", "127.0.0.1:0")
		started, c.services[name] = append(started, p), append(c.services[name], p)
	}
	for _, p := range started {
		urls = append(urls, p.url())
	}
	return urls
}

// open starts some services, with a registry and a gateway before them.
func (c *cluster) open(services ...string) {
	c.host.env = append(c.host.env, "R1_REGISTRY="+c.run(append([]string{"pack-registry"}, services...)...)[0])
	c.url = c.run("gateway")[0]
	c.env = append(c.env, "R1_SERVER="+c.url, "R1_TOKEN="+adminToken)
}

func (c *cluster) connect(user string) (*nats.Conn, jetstream.JetStream) {
	file := user + "/R1_NATS_PASSWORD"
	conn, err := nats.Connect(strings.Join(c.addresses, ","),
		nats.UserInfo(user, c.host.disk("secrets/"+file)),
		nats.ReconnectWait(50*time.Millisecond),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	c.must(err)
	c.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	c.must(err)
	return conn, js
}

func (c *cluster) log() *jetstream.StreamInfo {
	_, js := c.connect("ledger")
	stream, err := js.Stream(c.Context(), contracts.LogStream)
	c.must(err)
	return stream.CachedInfo()
}

func TestRealClusterKeepsEachServiceToItsPart(t *testing.T) {
	var probe atomic.Pointer[string]
	script := func(r scripted.Request) scripted.Reply { return turns(bash(*probe.Load()), fix, done)(r) }
	held, asked, answer := scripted.Script(script).Hold("done")
	c := newCluster(t, held, dearModel+"caps: {person: 25}")
	c.open("ledger", "planner", "executor", "antitrunc", "verifier", "critic")
	newAPI(c.office).refusesWeakerTokens()

	// The command is on the executor's network, and looks for the executor's secrets.
	talk := func(address, says string) string {
		device := "/dev/tcp/" + strings.Replace(strings.TrimPrefix(address, "http://"), ":", "/", 1)
		return fmt.Sprintf(`bash -c 'trap : PIPE; exec 3<>%s; printf "%s" >&3; timeout 5 cat <&3'; `, device, says)
	}
	service := c.services["executor"][0]
	toBus := talk(c.addresses[0], `CONNECT {}\r\nPUB r1.ledger.append 0\r\n\r\nPING\r\n`)
	toGateway := talk(c.url, `GET /v1/missions HTTP/1.0\r\n\r\n`)
	secrets := fmt.Sprintf("/proc/%d/environ %s/secrets/executor/R1_NATS_PASSWORD", service.Process.Pid, service.Dir)
	probe.Store(new(toBus + toGateway + "env; cat " + secrets + " 2>&1"))
	id := c.exits(0, simple("--detach")...).Mission
	<-asked // The verifier has tried the base, and now goes away.
	c.must(c.services["verifier"][0].Process.Signal(syscall.SIGTERM))
	c.services["verifier"][0].wait()
	answer()
	var state *mission.State
	own, err := provision.Read(c.host.repo+"/secrets/executor", "executor")
	c.must(err)
	password := settings.Environ(own.Variables).Get("R1_NATS_PASSWORD")
	executor, err := bus.Cluster{URL: c.addresses[0], User: "executor", Password: password}.Connect(t.Context())
	c.must(err)
	defer executor.Close()
	j, err := journal.Open(t.Context(), executor, id, nil)
	c.must(err)
	testenv.Eventually(t, "the claim waits for a verifier", func() bool {
		c.must(j.Sync(t.Context()))
		state = j.State()
		return len(state.Tasks) > 0 && state.Tasks[0].Claim != nil && state.Tasks[0].Claim.Screened != nil
	})
	c.contains(c.heard(1), "Authorization Violation", "401 Unauthorized")
	c.contains(c.heard(1), "environ: Permission denied", "R1_NATS_PASSWORD: Permission denied")
	c.lacks(c.heard(1), "PONG", "[redacted", "R1_TOKEN=", "AWS_")

	before := c.log().State.Msgs
	conn, js := c.connect("executor")
	gate, work := state.Gate("main"), mission.Work{Kind: mission.Verify, Task: "main", Tree: state.Tasks[0].Latest.Tree}
	for _, role := range []contracts.Role{contracts.Executor, contracts.Verifier} {
		signer := own.Keys[contracts.Executor]
		signer.Role = role
		lease := journal.Lease{Work: work.String(), Epoch: 1}
		err := j.Append(t.Context(), signer, lease, state.NewVerdict(gate, nil))
		refusals := map[contracts.Role]string{
			contracts.Executor: "may not emit",
			contracts.Verifier: "not trusted for the verifier role",
		}
		c.contains(fmt.Sprint(err), refusals[role])
		forged, _ := journal.NewEvent(t.Context(), signer, id, "", lease, state.NewVerdict(gate, nil))
		data, _ := json.Marshal(forged)
		c.must(conn.Publish(contracts.LogSubject(id), data))
	}
	// A reply goes wherever the request says.
	for _, subject := range []string{"$JS.API.STREAM.INFO.R1_LOG", bus.AppendSubject} {
		c.must(conn.PublishRequest(subject, contracts.LogSubject(id), nil))
	}
	_, subscriber := c.connect("subscriber")
	brief, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	var tries sync.WaitGroup
	for what, try := range map[string]func() error{
		"the executor deletes the log": func() error { return js.DeleteStream(brief, contracts.LogStream) },
		"it takes the verifier's work": func() error {
			_, err := js.Consumer(brief, "R1_QUEUE", "verifier")
			return err
		},
		"a subscriber reads the log itself": func() error {
			_, err := subscriber.Stream(brief, contracts.LogStream)
			return err
		},
		"it deletes its stream": func() error { return subscriber.DeleteStream(brief, contracts.EventStream) },
		"it adds an event": func() error {
			_, err := subscriber.Publish(brief, contracts.EventSubject(id, "x.y"), nil)
			return err
		},
	} {
		tries.Go(func() { equal(c.world, what, try() == nil, false) })
	}
	tries.Wait()
	equal(c.world, "records", c.log().State.Msgs, before)

	c.run("verifier")
	r := c.ends(contracts.Verified, "resume", id, "--json")
	receipt := c.checkReceipt(r.Receipt)
	equal(c.world, "the keys", receipt.KeyCustody, "per service")
	equal(c.world, "the isolation", fmt.Sprint(receipt.Isolation), "[{landlock landlock loopback}]")
	blobsOnDisk, _ := filepath.Glob(c.dir + "/machines/*/state/objects")
	equal(c.world, "blobs on the machines", len(blobsOnDisk), 0)

	// Two gateways race for what is left under one cap.
	second := *c.office
	second.url = c.run("gateway")[0]
	c.must(c.services["planner"][0].Process.Signal(syscall.SIGTERM))
	c.services["planner"][0].wait()
	token, submission := c.token("racer", "submit", "*"), simpleSubmission
	submission.Budget.USD = new(10.0)
	var admitted atomic.Int32
	for i := range 8 {
		options := c.bundle("")
		tries.Go(func() {
			gateway := []*office{c.office, &second}[i%2]
			if _, err := gateway.client(token).Submit(t.Context(), submission, options); err == nil {
				admitted.Add(1)
			} else {
				c.refused(err, http.StatusPaymentRequired, "person racer")
			}
		})
	}
	tries.Wait()
	equal(c.world, "missions of $10 under a cap of $25", admitted.Load(), 2)

	admin := c.machine("gateway")
	c.contains(admin.exits(0, "gc", id).stdout, "of 1 mission")
	c.contains(admin.exits(0, "ledger", "verify").stdout, "intact", "dropped by r1 gc")
}

func TestRealClusterOutlivesAnExecutorALedgerAndTheLeader(t *testing.T) {
	script, reached := hold(1, everyRole(turns(bash("echo x >> log"), fix, done)))
	traces := newCollector(t)
	c := newCluster(t, script, "", "OTEL_EXPORTER_OTLP_ENDPOINT="+traces.url)
	c.open("ledger", "ledger", "planner", "executor", "antitrunc", "verifier", "critic")
	_, js := c.connect("subscriber")
	var overNATS jetstream.MessagesContext
	testenv.Eventually(t, "the subscribers' stream exists", func() bool {
		consumer, err := js.OrderedConsumer(t.Context(), contracts.EventStream, jetstream.OrderedConsumerConfig{})
		if err == nil {
			overNATS, err = consumer.Messages(jetstream.PullHeartbeat(time.Second))
		}
		return err == nil
	})
	p := c.start("run", "fix it", "--check", "sh check.sh", "--json")
	<-reached
	m := decode[contracts.Mission](c.world, "status", "latest")
	testenv.Eventually(t, "the spans so far are sent", func() bool {
		return slices.ContainsFunc(traces.trace(m.TraceID), func(s span) bool { return s.name == "execute_tool bash" })
	})
	leader := c.log().Cluster.Leader[1] - '0'
	for _, victim := range []*process{c.services["executor"][0], c.services["ledger"][0], c.nodes[leader]} {
		c.must(victim.Process.Kill())
	}
	c.run("executor")
	r := p.ends(contracts.Verified)
	equal(c.world, "log", c.file(r, "log"), "x\n")
	c.checkReceipt(r.Receipt)
	c.awaitTrace(wholeTrace, func() []span { return traces.trace(m.TraceID) })

	want := idsOf(c.events(r.Mission), "")
	var got []string
	for len(got) < len(want) {
		msg, err := overNATS.Next(jetstream.NextMaxWait(time.Minute))
		c.must(err)
		var e contracts.Event
		c.must(json.Unmarshal(msg.Data(), &e))
		got = append(got, e.ID)
	}
	equal(c.world, "over NATS", fmt.Sprint(got), fmt.Sprint(want))
	overSSE, err := collect(t.Context(), c.client(adminToken), client.Subscription{}, 1)
	equal(c.world, "over SSE", fmt.Sprint(overSSE, err), fmt.Sprint(want, nil))

	example := *c.world
	example.program = c.dir + "/subscriber"
	if out, err := exec.Command("go", "build", "-o", example.program, "../subscriber").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	password := c.host.disk("secrets/subscriber/R1_NATS_PASSWORD")
	for _, via := range []string{"", "nats://subscriber:" + password + "@" + c.addresses[(leader+1)%3]} {
		example.env = append(slices.Clone(c.env), "NATS_URL="+via)
		p := example.start()
		testenv.Eventually(t, "the example prints", func() bool { return p.stdout.String()+p.stderr.String() != "" })
		equal(c.world, "the example", p.stdout.String()+p.stderr.String(), r.Mission+" verified\n")
	}
	c.contains(c.machine("gateway").exits(0, "ledger", "verify").stdout, "intact")
}

func TestRealClusterSaysWhenJudgesShareAProcess(t *testing.T) {
	c := newCluster(t, turns(fix, done), "")
	c.open("ledger")
	workers := []string{"planner", "executor", "antitrunc", "verifier", "critic"}
	shared := c.machine(workers[0])
	for _, name := range workers[1:] {
		c.must(os.CopyFS(shared.repo+"/secrets/"+name, os.DirFS(c.host.repo+"/secrets/"+name)))
	}
	shared.start(slices.Concat([]string{"serve", "--listen", "127.0.0.1:0"}, workers)...).url()
	r := c.ends(contracts.Verified, simple()...)
	equal(c.world, "the key custody", c.checkReceipt(r.Receipt).KeyCustody, "one process")
}
