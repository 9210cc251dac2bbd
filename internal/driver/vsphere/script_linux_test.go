package vsphere

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"slipway.dev/slipway/internal/testkit/must"
)

// script is how a site departs from the plain simulator, and what it has seen.
type script struct {
	// intercept may answer a driver's request itself, and reports whether it has.
	intercept func(call string, w http.ResponseWriter, pass func(http.ResponseWriter)) bool
	// taskFaults fail the next task of a method.
	taskFaults map[string]types.BaseMethodFault
	// hold, if not nil, keeps clones from ending until it is closed.
	hold chan struct{}
	// queue, if not nil, keeps clones from beginning until it is closed.
	queue chan struct{}
	// silent guests report no address by themselves.
	silent bool
	denied []string

	calls  map[string]int
	clones []types.VirtualMachineCloneSpec
	edits  []types.VirtualMachineConfigSpec
	serial int
}

func (s *site) locked(work func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	work()
}

func (s *site) count(call string) (n int) {
	s.locked(func() { n = s.calls[call] })
	return n
}

var soapMethod = regexp.MustCompile(`Body><(\w+)`)

// ServeHTTP names each request by its SOAP method, or else its path.
func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	call := r.Method + " " + r.URL.Path
	if match := soapMethod.FindSubmatch(body); match != nil {
		call = string(match[1])
	}
	pass := func(w http.ResponseWriter) {
		lock := s.cloning.RLocker()
		if call == "CloneVM_Task" {
			lock = &s.cloning
		}
		lock.Lock()
		defer lock.Unlock()
		r.Body = io.NopCloser(bytes.NewReader(body))
		s.model.Service.ServeMux.ServeHTTP(w, r)
	}
	s.mu.Lock()
	s.calls[call]++
	intercept := s.intercept
	s.mu.Unlock()
	if intercept == nil || !intercept(call, w, pass) {
		pass(w)
	}
}

// handle makes the simulator more like a vCenter, for the driver's user alone.
func (s *site) handle(ctx *simulator.Context, method *simulator.Method) (mo.Reference, types.BaseMethodFault) {
	if ctx.Session == nil || ctx.Session.UserName != driverLogin.Username {
		return nil, nil
	}
	s.mu.Lock()
	failure, silent, denied, queue := s.taskFaults[method.Name], s.silent, s.denied, s.queue
	delete(s.taskFaults, method.Name)
	s.mu.Unlock()
	if failure != nil {
		return divert(method, s.task(func() (types.AnyType, types.BaseMethodFault) { return nil, failure })), nil
	}
	switch request := method.Body.(type) {
	case *types.RetrievePropertiesEx:
		request.Options.MaxObjects = 20
	case *types.CloneVM_Task:
		if queue != nil {
			return divert(method, s.task(func() (types.AnyType, types.BaseMethodFault) {
				<-queue
				return s.beginClone(request)()
			})), nil
		}
		return divert(method, s.task(s.beginClone(request))), nil
	case *types.HasPrivilegeOnEntities:
		return divert(method, &standIn{denied: denied}), nil
	case *types.ReconfigVM_Task:
		s.locked(func() { s.edits = append(s.edits, request.Spec) })
		stale := false
		edit(s, method.This, func(vm *simulator.VirtualMachine) {
			stale = request.Spec.ChangeVersion != "" && request.Spec.ChangeVersion != vm.Config.ChangeVersion
		})
		if stale {
			return nil, &types.ConcurrentAccess{}
		}
	case *types.PowerOnVM_Task:
		if !silent {
			s.reportAddress(method.This)
		}
	}
	return nil, nil
}

// beginClone lists the new VM without an identity. What it returns applies the
// request's configuration, of which the simulator drops parts and hides the errors.
func (s *site) beginClone(request *types.CloneVM_Task) func() (types.AnyType, types.BaseMethodFault) {
	var hold chan struct{}
	s.locked(func() { s.clones, hold = append(s.clones, request.Spec), s.hold })
	ctx, bare := context.Background(), request.Spec
	bare.Config = nil
	info, err := must.Value(object.NewVirtualMachine(s.admin.Client, request.This).
		Clone(ctx, object.NewFolder(s.admin.Client, request.Folder), request.Name, bare)).WaitForResult(ctx)
	if err == nil {
		edit(s, info.Result.(reference), func(vm *simulator.VirtualMachine) {
			vm.Config.InstanceUuid = ""
			for _, change := range request.Spec.Config.DeviceChange {
				if disk, ok := change.GetVirtualDeviceConfigSpec().Device.(*types.VirtualDisk); ok {
					disk.Backing = disksOf(vm.Config)[0].Backing // The request names the template's file, and means its copy.
				}
			}
		})
	}
	return func() (types.AnyType, types.BaseMethodFault) {
		if err == nil {
			if hold != nil {
				<-hold
			}
			err = must.Value(object.NewVirtualMachine(s.admin.Client, info.Result.(reference)).Reconfigure(ctx, *request.Spec.Config)).Wait(ctx)
		}
		var failure types.BaseMethodFault
		if _, failed := fault.As(err, &failure); failed {
			return nil, failure
		}
		return info.Result, nil
	}
}

// reportAddress plays VMware Tools and a DHCP server.
func (s *site) reportAddress(ref reference) {
	var n int
	s.locked(func() { s.serial++; n = s.serial })
	edit(s, ref, func(vm *simulator.VirtualMachine) {
		if len(vm.Guest.Net[0].IpAddress) == 0 {
			vm.Guest.Net[0].IpAddress = []string{"fe80::1", fmt.Sprintf("198.18.%d.%d", n/200, 1+n%200)}
		}
	})
}
