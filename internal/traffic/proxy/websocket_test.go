package proxy

import (
	"crypto/tls"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/websocket"
)

func TestWebSocketIsKeptAsAnExchangeForEachRequest(t *testing.T) {
	const completed = `{"type":"response.completed","response":{"model":"m","output":[],"usage":{"input_tokens":7,"output_tokens":3}}}`
	server, env := newServer(t, websocket.Handler(func(conn *websocket.Conn) {
		for text := ""; websocket.Message.Receive(conn, &text) == nil; {
			_ = websocket.Message.Send(conn, `{"type":"response.created"}`)
			_ = websocket.Message.Send(conn, completed)
		}
	}).ServeHTTP)
	r := newTestProxy(t, loopback, env)
	address := server.Listener.Addr().String()
	config, err := websocket.NewConfig("wss://"+address+"/v1/responses", server.URL)
	must(t, err)
	conn, err := websocket.NewClient(config, tls.Client(r.connect(address), &tls.Config{RootCAs: r.transport.TLSClientConfig.RootCAs, ServerName: "127.0.0.1"}))
	must(t, err)
	var requests []string
	for _, size := range []int{1, 200, 70_000} { // each form of a frame's length
		requests = append(requests, `{"type":"response.create","input":"`+strings.Repeat("x", size)+`"}`)
		must(t, websocket.Message.Send(conn, requests[len(requests)-1]))
		var text string
		must(t, websocket.Message.Receive(conn, &text))
		must(t, websocket.Message.Receive(conn, &text))
		equal(t, text, completed)
	}
	must(t, conn.Close())
	records := r.records()
	equal(t, len(records), len(requests))
	for i, record := range records {
		equal(t, record.Request.Body == requests[i], true)
		equal(t, record.Response.Body, "data: {\"type\":\"response.created\"}\n\ndata: "+completed+"\n\n")
		equal(t, [2]int64{record.Tokens.Input, record.Tokens.Output}, [2]int64{7, 3})
	}
}

func TestFramesMayComeInAnyPieces(t *testing.T) {
	// A message in two frames with a ping between them, an empty one, and a masked one.
	wire := []byte("\x01\x03Hel" + "\x89\x02hi" + "\x80\x02lo" + "\x81\x00" + "\x81\x82\x01\x02\x03\x04ni")
	for size := 1; size <= len(wire); size++ {
		var got strings.Builder
		f := frameParser{onPayload: func(data []byte, first, last bool) {
			got.WriteString(map[bool]string{true: "<"}[first] + string(data) + map[bool]string{true: ">"}[last])
		}}
		for piece := range slices.Chunk(wire, size) {
			f.feed(piece)
		}
		equal(t, got.String(), "<Hello><><ok>")
	}
}
