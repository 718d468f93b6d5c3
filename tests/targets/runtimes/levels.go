// Loads a level for each line of input. Modes: ok, leak, and mapped (a leak outside the heap).
package main

import (
	"bufio"
	"fmt"
	"os"
	"syscall"
)

var actors, history [][]byte

func main() {
	fmt.Println("ready")
	for input := bufio.NewScanner(os.Stdin); input.Scan(); {
		actors = nil
		for id := 0; id < 300; id++ {
			actors = append(actors, make([]byte, 64))
		}
		if os.Args[1] == "leak" {
			history = append(history, make([]byte, 16384))
		}
		if os.Args[1] == "mapped" {
			syscall.Mmap(-1, 0, 16384, syscall.PROT_WRITE,
				syscall.MAP_PRIVATE|syscall.MAP_ANON|syscall.MAP_POPULATE)
		}
		fmt.Println("done")
	}
}
