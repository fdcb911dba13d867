package contracts

import "strings"

// LogStream is the JetStream stream that holds every mission's log.
const LogStream = "R1_LOG"

// LogSubject is where the events of a mission, or of a named log, are stored. "*" stands for every mission, and "@*"
// for every named log.
func LogSubject(log string) string {
	if name, named := strings.CutPrefix(log, "@"); named {
		return "r1.log." + name
	}
	return "r1.mission." + log
}

// LiveSubject repeats each event once it is stored, to plain NATS subscribers.
func LiveSubject(mission string) string { return "r1.live." + mission }

// EventStream is the JetStream stream that subscribers read. It holds every mission's events, in the order of the log.
const EventStream = "R1_EVENTS"

// EventSubject is where subscribers find a mission's events of one type, as in r1.events.ID.verdict.signed.
// The mission may be "*", and the type may be or end in ">".
func EventSubject(mission, eventType string) string {
	return "r1.events." + mission + "." + strings.TrimPrefix(eventType, "r1.")
}
