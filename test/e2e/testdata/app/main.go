// App is the workload of the end-to-end tests.
package main

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"
)

func main() {
	switch args := os.Args[1:]; args[0] {
	case "serve":
		serve()
	case "get":
		response, err := (&http.Client{Timeout: 2 * time.Second}).Get(args[1])
		check(err)
		_, err = io.Copy(os.Stdout, response.Body)
		check(err)
	case "write":
		file, err := os.Create(args[1])
		check(err)
		_, err = file.WriteString(args[2])
		check(err)
		check(file.Sync())
	case "read":
		data, err := os.ReadFile(args[1])
		check(err)
		fmt.Print(string(data))
	}
}

// serve answers with the pod's name. Told to stop, it goes on for as long as
// kube-proxy may take to hear of it, as a well-behaved server does.
func serve() {
	name, err := os.Hostname()
	check(err)
	go func() {
		check(http.ListenAndServe(":8080", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, name) })))
	}()
	fmt.Println("serving as", name)
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	<-stop
	if linger, err := time.ParseDuration(os.Getenv("LINGER")); err == nil {
		time.Sleep(linger)
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
