package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/crypto/bcrypt"
	"golang.org/x/term"
)

func hashPasswordCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "hash-pw",
		Short: "Hash a password for adminAuth or httpNodeAuth",
		Long:  "Read a password from the terminal, or a line from standard input, and print its bcrypt hash for settings.js.",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			password, err := readPassword()
			if len(password) == 0 {
				return errors.Join(errors.New("the password is empty"), err)
			}
			hash, err := bcrypt.GenerateFromPassword(password, bcrypt.DefaultCost)
			if err == nil {
				_, err = fmt.Fprintln(command.OutOrStdout(), string(hash))
			}
			return err
		},
	}
}

func readPassword() ([]byte, error) {
	if input := int(os.Stdin.Fd()); term.IsTerminal(input) {
		fmt.Fprint(os.Stderr, "Password: ")
		defer fmt.Fprintln(os.Stderr)
		return term.ReadPassword(input)
	}
	line, err := bufio.NewReader(os.Stdin).ReadBytes('\n')
	return bytes.TrimRight(line, "\r\n"), err
}
