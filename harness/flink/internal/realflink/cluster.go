package main

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/snapbench/snapbench/harness/flink/internal/rest"
)

//go:embed Job.java
var jobSource []byte

// patience is how long Flink may take to start, or to answer.
const patience = 2 * time.Minute

// cluster is a JVM that runs the job.
type cluster struct {
	job              *job
	address, jobPath string
	api              *rest.Client

	jvm     *exec.Cmd
	input   io.WriteCloser
	output  *bufio.Scanner
	scratch string
}

// classPath finds Flink's jars in $FLINK_LIB, or installs them in the user's cache.
func classPath(ctx context.Context, version string) (string, error) {
	lib := os.Getenv("FLINK_LIB")
	if lib == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return "", err
		}
		env := filepath.Join(cache, "snapbench-flink", version, "env")
		if _, err := os.Stat(env); err != nil {
			err := command(ctx, "micromamba", "create", "-y", "-q", "-p", env, "--override-channels", "-c", "conda-forge",
				"--no-deps", "apache-flink-libraries="+version).Run()
			if err != nil {
				return "", fmt.Errorf("cannot install Flink %s: %w; install micromamba, or set FLINK_LIB to Flink's lib folder", version, err)
			}
		}
		_ = filepath.WalkDir(env, func(path string, _ os.DirEntry, _ error) error { // not finding it is reported below
			if filepath.Base(path) == "flink-dist-"+version+".jar" {
				lib = filepath.Dir(path)
			}
			return nil
		})
	}
	dist := filepath.Join(lib, "flink-dist-"+version+".jar")
	if _, err := os.Stat(dist); err != nil {
		return "", fmt.Errorf("this needs Flink %s: %w", version, err)
	}
	logging, err := filepath.Glob(filepath.Join(lib, "log4j-*.jar"))
	return strings.Join(append(logging, dist), string(os.PathListSeparator)), err
}

func command(ctx context.Context, name string, args ...string) *exec.Cmd {
	c := exec.CommandContext(ctx, name, args...)
	c.Stderr = os.Stderr
	return c
}

// start returns once every task runs.
func start(ctx context.Context, version string, flags []string) (_ *cluster, err error) {
	j, err := parseJob(flags)
	if err != nil {
		return nil, err
	}
	jars, err := classPath(ctx, version)
	if err != nil {
		return nil, err
	}
	c := &cluster{job: j}
	if c.scratch, err = os.MkdirTemp("", "realflink"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			c.stop()
		}
	}()
	source := filepath.Join(c.scratch, "Job.java")
	if err := os.WriteFile(source, jobSource, 0o666); err != nil {
		return nil, err
	}
	if out, err := exec.CommandContext(ctx, "javac", "-proc:none", "-cp", jars, source).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("cannot compile the job, which needs JDK 17: %w\n%s", err, out)
	}
	if err := c.launch(ctx, jars); err != nil {
		return nil, err
	}
	return c, c.awaitTasks(ctx)
}

func (c *cluster) launch(ctx context.Context, jars string) (err error) {
	// A fixed heap and the quick compiler alone keep the JVM's own work out of the measurement.
	c.jvm = command(ctx, "java", slices.Concat([]string{
		"-Xms3g", "-Xmx3g", "-XX:TieredStopAtLevel=1", "-XX:+UseParallelGC",
		"-Djava.net.preferIPv4Stack=true", "-Djava.io.tmpdir=" + c.scratch,
		"--add-opens=java.base/java.util=ALL-UNNAMED", "--add-opens=java.base/java.lang=ALL-UNNAMED",
		"-cp", jars + string(os.PathListSeparator) + c.scratch, "Job",
	}, c.job.arguments(c.scratch))...)
	if c.input, err = c.jvm.StdinPipe(); err != nil {
		return err
	}
	output, err := c.jvm.StdoutPipe()
	if err != nil {
		return err
	}
	c.output = bufio.NewScanner(output)
	if err := c.jvm.Start(); err != nil {
		return err
	}
	var port int
	var id string
	if err := c.expect("READY %d %s", &port, &id); err != nil {
		return err
	}
	c.address, c.jobPath = fmt.Sprint("http://127.0.0.1:", port), "/jobs/"+id
	c.api, err = rest.NewClient(c.address, nil, patience)
	return err
}

// expect reads up to a line of that form, and passes Flink's log on.
func (c *cluster) expect(format string, into ...any) error {
	defer time.AfterFunc(patience, func() { _ = c.jvm.Process.Kill() }).Stop()
	for c.output.Scan() {
		if _, err := fmt.Sscanf(c.output.Text(), format, into...); err == nil {
			return nil
		}
		fmt.Fprintln(os.Stderr, c.output.Text())
	}
	return errors.New("the job has ended or does not answer")
}

func (c *cluster) awaitTasks(ctx context.Context) error {
	type vertex struct{ Status string }
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		var job struct{ Vertices []vertex }
		if err := c.api.Get(ctx, c.jobPath, &job); err != nil {
			return err
		}
		if len(job.Vertices) > 0 && !slices.ContainsFunc(job.Vertices, func(v vertex) bool { return v.Status != "RUNNING" }) {
			return nil
		}
		if err := wait(ctx, 300*time.Millisecond); err != nil {
			return err
		}
	}
	return errors.New("the job's tasks did not start")
}

// finished counts the records that the sink has taken.
func (c *cluster) finished() (n float64, err error) {
	if _, err := fmt.Fprintln(c.input); err != nil {
		return 0, err
	}
	err = c.expect("FINISHED %f", &n)
	return n, err
}

func (c *cluster) stop() {
	if c.jvm != nil && c.jvm.Process != nil {
		_ = c.jvm.Process.Kill()
		_ = c.jvm.Wait()
	}
	_ = os.RemoveAll(c.scratch)
}

func wait(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
