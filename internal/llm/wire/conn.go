package wire

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync"
	"time"
)

const (
	maxHeaderBytes = 1 << 20
	// A server may refuse a post and stop reading it. A body that the sockets can't hold is sent beside the wait for that.
	largeBody = 128 << 10
	// A connection that was idle for longer than this is listened to, for a moment, in case the server has closed it.
	trustedIdle = 250 * time.Millisecond
	moment      = time.Millisecond
)

// A conn carries one post at a time.
type conn struct {
	client    *Client
	server    server
	socket    net.Conn
	allowance io.LimitedReader // of the socket; limited while headers are read
	reader    *bufio.Reader
	idleSince time.Time
}

func newConn(client *Client, to server, socket net.Conn) *conn {
	c := &conn{client: client, server: to, socket: socket, allowance: io.LimitedReader{R: socket}}
	c.reader = bufio.NewReader(&c.allowance)
	return c
}

// close skips TLS's farewell, which could block.
func (c *conn) close() {
	socket := c.socket
	if secure, ok := socket.(*tls.Conn); ok {
		socket = secure.NetConn()
	}
	_ = socket.Close()
}

func (c *conn) isOpen() bool {
	if idle := time.Since(c.idleSince); idle < trustedIdle || idle > longestIdle {
		return idle < trustedIdle
	}
	_ = c.socket.SetReadDeadline(time.Now().Add(moment))
	_, err := c.reader.Peek(1)
	return errors.Is(err, os.ErrDeadlineExceeded) && c.socket.SetReadDeadline(time.Time{}) == nil
}

func (c *conn) post(ctx context.Context, head *Head, pieces [][]byte, size int) (*http.Response, error) {
	length := append(strconv.AppendInt(append(make([]byte, 0, 40), "Content-Length: "...), int64(size), 10), "\r\n\r\n"...)
	message := append(append(make(net.Buffers, 0, 2+len(pieces)), head.lines, length), pieces...)
	b := &body{conn: c, ctx: ctx, unwatch: context.AfterFunc(ctx, c.close)}
	if size < largeBody {
		b.unsent = c.write(message) // a refusal may have come all the same
	} else {
		b.upload = make(chan error, 1)
		go func() { b.upload <- c.write(message) }()
	}
	response, err := c.readResponse(head.request)
	if err != nil {
		_ = b.Close()
		return nil, cmp.Or(ctx.Err(), err)
	}
	b.content, b.last, response.Body = response.Body, response.Close, b
	return response, nil
}

// A record is the most that TLS sends at once.
var records = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 16<<10) }}

// write takes one system call on a plain connection, and one for each full record in TLS.
func (c *conn) write(message net.Buffers) error {
	if !c.server.secure {
		_, err := message.WriteTo(c.socket)
		return err
	}
	record := records.Get().(*bufio.Writer)
	defer records.Put(record)
	record.Reset(c.socket)
	_, _ = message.WriteTo(record) // Flush reports it
	return record.Flush()
}

// readResponse passes over interim responses, such as 100 Continue.
func (c *conn) readResponse(request *http.Request) (*http.Response, error) {
	c.allowance.N = maxHeaderBytes
	for {
		response, err := http.ReadResponse(c.reader, request)
		if err != nil && c.allowance.N == 0 {
			return nil, fmt.Errorf("the response's headers pass the limit of %d KiB", maxHeaderBytes>>10)
		}
		if err != nil || response.StatusCode >= http.StatusOK {
			c.allowance.N = math.MaxInt64
			return response, err
		}
	}
}

// A body is a response's content, and its hold on the connection.
type body struct {
	conn    *conn
	ctx     context.Context
	unwatch func() bool
	content io.Reader

	upload      chan error // of a large body; nil for a small one
	unsent      error
	ended, last bool // the content was read to its end; the server will close the connection
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.content.Read(p)
	if b.ended = errors.Is(err, io.EOF); err != nil && !b.ended {
		err = cmp.Or(b.ctx.Err(), err)
	}
	return n, err
}

// Close returns only when the pieces of the post are no longer read.
func (b *body) Close() error {
	c := b.conn
	if c == nil {
		return nil
	}
	b.conn, b.content = nil, http.NoBody
	sound := b.unwatch() && b.ended && !b.last && c.reader.Buffered() == 0
	if b.upload != nil {
		_ = c.socket.SetWriteDeadline(time.Now()) // ends an upload that the server no longer reads
		b.unsent = cmp.Or(<-b.upload, c.socket.SetWriteDeadline(time.Time{}))
	}
	if sound && b.unsent == nil {
		c.client.keep(c)
	} else {
		c.close()
	}
	return nil
}
