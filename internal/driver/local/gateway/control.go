package gateway

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"time"

	"slipway.dev/slipway/internal/driver/local/detach"
	"slipway.dev/slipway/internal/node/record"
)

// Role is the name under which Slipway's binary plays the gateway.
const Role = "gateway"

// Orders is what a starting gateway is told.
type Orders struct {
	// Socket is where it listens for Update. Whoever can reach that folder controls the gateway.
	Socket string `json:"socket"`
}

const controlTimeout = 15 * time.Second

// Main plays the gateway until it is killed. It starts with no routes.
func Main([]string) error {
	var orders Orders
	parent, err := detach.Receive(&orders)
	if err != nil {
		return err
	}
	if err := os.RemoveAll(orders.Socket); err != nil {
		return parent.Fail(err)
	}
	control, err := net.Listen("unix", orders.Socket)
	if err != nil {
		return parent.Fail(err)
	}
	_ = parent.Ready() // If the parent has died, its next run finds this gateway.
	var g Gateway
	for {
		conn, err := control.Accept()
		if err == nil {
			err = g.answer(conn)
		}
		if err != nil {
			log.Printf("update the routes: %v", err)
			time.Sleep(retryInterval)
		}
	}
}

func (g *Gateway) answer(conn net.Conn) error {
	defer conn.Close()
	var routes []Route
	if err := errors.Join(conn.SetDeadline(time.Now().Add(controlTimeout)), receive(conn, &routes)); err != nil {
		return err
	}
	return send(conn, g.Apply(routes))
}

// Update replaces the routes of the gateway that listens at socket.
func Update(ctx context.Context, socket string, routes []Route) (Bindings, error) {
	ctx, cancel := context.WithTimeout(ctx, controlTimeout)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return nil, fmt.Errorf("reach the gateway: %w", err)
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	var bindings Bindings
	if err = send(conn, routes); err == nil {
		err = receive(conn, &bindings)
	}
	if err != nil {
		return nil, fmt.Errorf("update the gateway: %w", err)
	}
	return bindings, nil
}

func send(conn net.Conn, message any) error {
	data, err := record.Marshal(message)
	if err != nil {
		return err
	}
	if _, err := conn.Write(data); err != nil {
		return err
	}
	return conn.(*net.UnixConn).CloseWrite()
}

func receive(conn net.Conn, message any) error {
	data, err := io.ReadAll(conn)
	if err != nil {
		return err
	}
	return record.Unmarshal(data, message)
}
