package cli_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snapbench/snapbench/cmd/cli"
)

var (
	commandList   = regexp.MustCompile(`\nCommands:\n(.+\n)+`)
	listedCommand = regexp.MustCompile(`(?m)^  (\S+)`)
)

// reference is a section with a command's help, then one for each command that the help lists.
func reference(t *testing.T, command ...string) string {
	status, help, stderr := run(t, cli.Options{}, slices.Concat(command, []string{"--help"})...)
	require.Zero(t, status, stderr)
	title := strings.Join(slices.Concat([]string{"snapbench"}, command), " ")
	sections := "\n## " + title + "\n\n```text\n" + strings.TrimSpace(help) + "\n```\n"
	for _, listed := range listedCommand.FindAllStringSubmatch(commandList.FindString(help), -1) {
		if listed[1] != "completion" { // cobra's own, with a screen for each shell
			sections += reference(t, append(slices.Clone(command), listed[1])...)
		}
	}
	return sections
}

func TestTheCommandReferenceIsCurrent(t *testing.T) {
	const path, rewrite = repository + "/docs/commands.md", "go test ./cmd/cli -run Reference -update"
	page := "# Commands\n\nWhat each command prints with `--help`. `" + rewrite + "` writes this page.\n" + reference(t)
	require.Contains(t, page, "\n## snapbench compare\n")
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(page), 0o666))
	}
	assert.Equal(t, page, textOf(t, path), "run: "+rewrite)
}
