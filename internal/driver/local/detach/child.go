// Package detach starts a role of Slipway's binary that outlives its caller.
//
// The child does nothing until it has received its orders, and exits if they
// never come. So the caller can first put it where it will be found again, and
// a caller that is killed on the way leaves no stray process.
package detach

import (
	"bufio"
	"fmt"
	"os"
	"syscall"

	"slipway.dev/slipway/internal/node/record"
)

const (
	channelFD = 3
	// readyReply is the child's whole reply on success. Anything else is an error's text.
	readyReply = "ready\n"
)

// Parent is the child's line to the process that started it.
type Parent struct{ channel *os.File }

// Receive waits for the child's orders.
func Receive(orders any) (*Parent, error) {
	syscall.CloseOnExec(channelFD)
	parent := &Parent{channel: os.NewFile(channelFD, "parent")}
	line, err := bufio.NewReader(parent.channel).ReadBytes('\n')
	if err == nil {
		err = record.Unmarshal(line, orders)
	}
	if err != nil {
		return nil, parent.Fail(fmt.Errorf("only a driver starts this role, and no orders came from one: %w", err))
	}
	return parent, nil
}

// Ready makes the parent's Start succeed. It fails if the parent has gone.
func (p *Parent) Ready() error {
	defer p.channel.Close()
	_, err := p.channel.WriteString(readyReply)
	return err
}

// Fail makes the parent's Start fail with err, and returns err.
func (p *Parent) Fail(err error) error {
	defer p.channel.Close()
	_, _ = p.channel.WriteString(err.Error())
	return err
}
