// Loads a level for each line of input. Modes: ok and leak.
package main

import (
	"bufio"
	"fmt"
	"os"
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
		fmt.Println("done")
	}
}
