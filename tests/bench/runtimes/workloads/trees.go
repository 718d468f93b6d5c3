package main

import (
	"bufio"
	"fmt"
	"os"
	"strconv"
	"syscall"
)

type node struct {
	name     string
	children []*node
}

func tree(depth int) *node {
	made := &node{name: "node" + strconv.Itoa(depth)}
	if depth > 0 {
		made.children = []*node{tree(depth - 1), tree(depth - 1)}
	}
	return made
}

var level [15]*node

func main() {
	for input := bufio.NewScanner(os.Stdin); input.Scan(); {
		for i := 0; i < 50; i++ {
			level[i%len(level)] = tree(10)
		}
		var used syscall.Rusage
		syscall.Getrusage(syscall.RUSAGE_SELF, &used)
		fmt.Println("done", float64(used.Utime.Nano()+used.Stime.Nano())/1e9)
	}
}
