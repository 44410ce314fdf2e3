// A producer and a consumer for Sluice. docs/clients.md describes them.
package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/url"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"
)

var client = http.Client{Timeout: 30 * time.Second}

type object = map[string]any

type problem struct {
	Code, Detail string
	Retriable    bool
	retryAfter   time.Duration
}

func (p *problem) Error() string { return p.Code + ": " + p.Detail }

func refusedWith(err error, code string) bool {
	var p *problem
	return errors.As(err, &p) && p.Code == code
}

func send(request *http.Request) ([]byte, *problem) {
	response, err := client.Do(request)
	if err != nil {
		return nil, &problem{Code: "no-answer", Detail: err.Error(), Retriable: true}
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, &problem{Code: "no-answer", Detail: err.Error(), Retriable: true}
	}
	status := response.StatusCode
	if status < 300 {
		return answer, nil
	}
	var p problem
	isProblem := strings.HasPrefix(response.Header.Get("Content-Type"), "application/problem+json")
	if !isProblem || json.Unmarshal(answer, &p) != nil { // A proxy spoke, not Sluice.
		p = problem{Code: "http", Detail: response.Status, Retriable: status >= 500 || status == 429}
	}
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	p.retryAfter = time.Duration(seconds) * time.Second
	return nil, &p
}

// call repeats a request until its answer is final. A sequence, cursor or name makes that safe.
func call(running context.Context, method, path string, body []byte, result any) error {
	base := strings.TrimRight(os.Getenv("SLUICE_URL"), "/")
	if base == "" {
		base = "http://localhost:8080"
	}
	if !strings.HasPrefix(base, "http://") && !strings.HasPrefix(base, "https://") {
		return errors.New("SLUICE_URL must start with http:// or https://")
	}
	for attempt := 0; ; attempt++ {
		request, err := http.NewRequest(method, base+"/v1"+path, bytes.NewReader(body))
		if err != nil {
			return err
		}
		request.Header.Set("Content-Type", "application/json")
		if key := strings.TrimSpace(os.Getenv("SLUICE_KEY")); key != "" {
			request.Header.Set("Authorization", "Bearer "+key)
		}
		answer, failure := send(request)
		switch {
		case failure == nil && result == nil:
			return nil
		case failure == nil:
			return json.Unmarshal(answer, result)
		case !failure.Retriable, running.Err() != nil && attempt >= 4:
			return failure
		case failure.retryAfter == 0:
			failure.retryAfter = 100 * time.Millisecond << min(attempt, 6)
		}
		log.Println("Trying again after", failure)
		time.Sleep(failure.retryAfter)
	}
}

func post(running context.Context, path string, body object, result any) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	return call(running, "POST", path, encoded, result)
}

func produce(running context.Context, topic, keyPointer string) error {
	var opened struct {
		Producer            string
		Epoch, NextSequence int64
	}
	if err := post(running, "/producers", object{}, &opened); err != nil {
		return err
	}
	defer call(running, "DELETE", "/producers/"+opened.Producer, nil, nil) // Or it expires by itself.
	path := fmt.Sprintf("/topics/%s/raw?split=lines&keyPointer=%s&producer=%s&epoch=%d&sequence=",
		url.PathEscape(topic), url.QueryEscape(keyPointer), opened.Producer, opened.Epoch)
	input, sequence := bufio.NewReaderSize(os.Stdin, 65536), opened.NextSequence
	var lines []byte
	for ended := false; !ended; {
		line, err := input.ReadBytes('\n')
		if ended = err == io.EOF; err != nil && !ended {
			return err
		}
		if lines = append(lines, line...); input.Buffered() > 0 && len(lines) < 65536 {
			continue
		}
		if len(bytes.TrimSpace(lines)) > 0 {
			if err := call(running, "POST", fmt.Sprint(path, sequence), lines, nil); err != nil {
				return err
			}
			sequence++
		}
		lines = nil
	}
	return nil
}

type record struct {
	Partition, Offset      int64
	Key, Value             *string
	KeyFormat, ValueFormat string
}

func show(text *string, format string) string {
	switch {
	case text == nil:
		return "null"
	case format == "base64":
		return "base64:" + *text
	}
	return *text
}

// handle is where your work goes. If it fails, the batch is not committed.
func handle(r record) error {
	_, err := fmt.Printf("%d\t%d\t%s\t%s\n", r.Partition, r.Offset, show(r.Key, r.KeyFormat), show(r.Value, r.ValueFormat))
	return err
}

func poll(running context.Context, path, cursor string) error {
	defer call(running, "DELETE", path, nil, nil) // If this fails, it is gone already or will time out.
	for running.Err() == nil {
		var batch struct {
			Cursor  string
			Records []record
			Skipped []json.RawMessage
		}
		if err := post(running, path+"/poll", object{"cursor": cursor, "waitMs": 1000}, &batch); err != nil {
			return err
		}
		cursor = batch.Cursor
		for _, gap := range batch.Skipped {
			log.Printf("Deleted before it was read: %s", gap)
		}
		for _, r := range batch.Records {
			if err := handle(r); err != nil {
				return err
			}
		}
		if len(batch.Records)+len(batch.Skipped) > 0 {
			err := post(running, path+"/commit", object{"cursor": cursor}, nil)
			if err != nil && !refusedWith(err, "stale-cursor") { // After a restart. The next poll rewinds.
				return err
			}
		}
	}
	return nil
}

func consume(topic, group string) error {
	running, release := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer release()
	signal.Ignore(syscall.SIGPIPE) // The write that failed reports it.
	// With a name, a repeated join replaces the first. As text, no number in a value is rounded.
	options := object{"group": group, "topics": []string{topic}, "name": rand.Text(), "valueFormat": "text"}
	for running.Err() == nil {
		var consumer struct{ ID, Cursor string }
		if err := post(running, "/consumers", options, &consumer); err != nil {
			return err
		}
		err := poll(running, "/consumers/"+consumer.ID, consumer.Cursor)
		if !refusedWith(err, "consumer-evicted") && !refusedWith(err, "consumer-not-found") {
			return err
		}
		log.Println("Joining again after", err)
	}
	return nil
}

func main() {
	log.SetFlags(0)
	var err error
	switch args := os.Args[1:]; {
	case len(args) == 3 && args[0] == "produce":
		err = produce(context.Background(), args[1], args[2])
	case len(args) == 3 && args[0] == "consume":
		err = consume(args[1], args[2])
	default:
		log.Println("Usage: produce TOPIC KEY_POINTER | consume TOPIC GROUP")
		os.Exit(2)
	}
	if err != nil {
		log.Fatal(err)
	}
}
