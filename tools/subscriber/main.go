// Command subscriber is an example: it prints how each mission ends, from a server's gateway or straight from NATS.
//
//	R1_SERVER=https://r1.example.com R1_TOKEN=... go run ./tools/subscriber
//	NATS_URL=nats://subscriber:PASSWORD@HOST:4222 go run ./tools/subscriber
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/client"
)

func main() {
	follow := overHTTP
	if os.Getenv("NATS_URL") != "" {
		follow = overNATS
	}
	log.Fatal(follow(context.Background()))
}

func show(e contracts.Event) error {
	var sealed contracts.MissionSealed
	if err := json.Unmarshal(e.Data, &sealed); err != nil {
		return err
	}
	_, err := fmt.Println(e.Mission, sealed.Status)
	return err
}

// To go on after a restart, keep each event's Position, and pass the last as After.
func overHTTP(ctx context.Context) error {
	server, err := client.New(os.Getenv("R1_SERVER"), os.Getenv("R1_TOKEN"))
	if err != nil {
		return err
	}
	endings := client.Subscription{Types: []string{"mission.sealed"}, Follow: true}
	return server.Events(ctx, endings, func(e client.Event) error { return show(e.Event) })
}

// To go on after a restart, use a durable consumer.
func overNATS(ctx context.Context) error {
	conn, err := nats.Connect(os.Getenv("NATS_URL"), nats.MaxReconnects(-1))
	if err != nil {
		return err
	}
	js, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	endings := jetstream.OrderedConsumerConfig{FilterSubjects: []string{contracts.EventSubject("*", "mission.sealed")}}
	consumer, err := js.OrderedConsumer(ctx, contracts.EventStream, endings)
	if err != nil {
		return err
	}
	messages, err := consumer.Messages()
	for err == nil {
		var msg jetstream.Msg
		var e contracts.Event
		msg, err = messages.Next()
		if err == nil {
			err = json.Unmarshal(msg.Data(), &e)
			if err == nil {
				err = show(e)
			}
		}
	}
	return err
}
