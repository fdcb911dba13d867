package jvm

import (
	"crypto/x509"
	"fmt"
	"os"
	"strconv"

	"software.sslmate.com/src/go-pkcs12"

	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/secret"
	"github.com/r1/r1/libs/text/lazy"
)

// These files are among the tools, and the home has links to them, since the proxy differs between sessions.
const (
	mavenSettings  = "settings.xml"
	gradleSettings = "gradle.properties"
)

func toolchain() project.Toolchain {
	return project.Toolchain{
		Programs: project.Patterns{`java|javac|mvn|gradle|ant|sbt|scala|kotlinc?|lein|clojure|clj`},
		Chief:    []string{"java", "mvn", gradle},
		Installations: []project.Installation{
			{Marks: []string{"lib/modules", "bin/java"}, Rank: 6},
			{Marks: []string{"lib/gradle-launcher*.jar"}, Parts: []string{"bin", "lib"}, Rank: 5},
			{
				Marks: []string{"bin/m2.conf"},
				Parts: []string{"bin", "boot", "lib", "conf/logging", "conf/toolchains.xml"},
				Also:  settingsWithoutPassword,
				Rank:  5,
			},
		},
		System:        []string{"java*", "maven/m2.conf", "maven/logging"},
		PathVariables: []string{"JAVA_HOME"},
		Discover:      []project.DiscoverFunc{discoverMaven, discoverGradle},
		Proxy:         []project.ProxyFunc{useProxy},
		Trust:         []project.TrustFunc{trust},
	}
}

var (
	xmlComment = lazy.Regexp(`(?s)<!--.*?-->`)
	password   = lazy.Regexp(`<(password|passphrase|httpHeaders)>`)
)

func settingsWithoutPassword(root string) []string {
	file := root + "/conf/settings.xml"
	content, _ := os.ReadFile(file) // What cannot be read holds nothing.
	inForce := xmlComment().ReplaceAllString(string(content), "")
	if password.MatchString(inForce) || secret.InScript(inForce) {
		return nil
	}
	return []string{file}
}

// javaFolders returns the options that name a session's home and temporary folder. Java goes by neither variable.
func javaFolders(s *project.Session) string {
	return "-Duser.home=" + s.Inside.Home + " -Djava.io.tmpdir=" + s.Inside.Tmp
}

func discoverMaven(m *project.Machine) func(*project.Session) {
	repository := m.Home + "/.m2/repository"
	lent := m.Lend(repository)
	return func(s *project.Session) {
		s.Env["MAVEN_OPTS"] = javaFolders(s) + " -Dmaven.build.cache.enabled=false"
		s.Tools[mavenSettings] = "<settings/>\n"
		s.Links[".m2/"+mavenSettings] = s.Inside.Tools + "/" + mavenSettings
		if lent && !s.OwnCaches {
			s.Links[".m2/repository"] = repository
		}
	}
}

// These take a scheme, a host, a port, a user and a password.
const (
	mavenProxy = "<proxy><id>%[1]s</id><protocol>%[1]s</protocol><host>%s</host><port>%s</port>" +
		"<username>%s</username><password>%s</password></proxy>"
	gradleProxy = "systemProp.%[1]s.proxyHost=%[2]s\nsystemProp.%[1]s.proxyPort=%[3]s\n" +
		"systemProp.%[1]s.proxyUser=%[4]s\nsystemProp.%[1]s.proxyPassword=%[5]s\n"
)

func useProxy(s *project.Session, proxy project.Proxy) {
	password, _ := proxy.User.Password()
	forBothSchemes := func(format string) string {
		return fmt.Sprintf(format, "http", proxy.Hostname(), proxy.Port(), proxy.User.Username(), password) +
			fmt.Sprintf(format, "https", proxy.Hostname(), proxy.Port(), proxy.User.Username(), password)
	}
	s.Tools[mavenSettings] = "<settings><proxies>" + forBothSchemes(mavenProxy) + "</proxies></settings>\n"
	s.Tools[gradleSettings] = "systemProp.jdk.http.auth.tunneling.disabledSchemes=\n" + forBothSchemes(gradleProxy)
}

func trust(s *project.Session, certificates []*x509.Certificate) error {
	var entries []pkcs12.TrustStoreEntry
	for i, c := range certificates {
		entries = append(entries, pkcs12.TrustStoreEntry{Cert: c, FriendlyName: strconv.Itoa(i)})
	}
	store, err := pkcs12.Passwordless.EncodeTrustStoreEntries(entries, "")
	s.Tools["authorities.p12"] = string(store)
	s.Env["JDK_JAVA_OPTIONS"] = "-Djavax.net.ssl.trustStore=" + s.Inside.Tools + "/authorities.p12"
	return err
}
