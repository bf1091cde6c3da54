"""`profdb bench`, on a small Go repository."""

import os
import subprocess

from harness import Case, needs

WORK = """package {package}

//go:noinline
func spin(n int) (x uint64) {{
	for i := 0; i < n; i++ {{
		x = x*6364136223846793005 + 1
	}}
	return x
}}
"""
TESTS = """package {package}

import ("fmt"; "os"; "runtime"; "testing")

func note(b *testing.B) {{
	log, _ := os.OpenFile(os.Getenv("LOG"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0600)
	fmt.Fprintln(log, "{package}", b.Name(), {size}, b.N, runtime.NumCPU())
	fmt.Print("chatter")
}}

func BenchmarkSpin(b *testing.B) {{
	b.Run("a+b (1)", func(b *testing.B) {{
		note(b)
		for i := 0; i < b.N; i++ {{
			spin({size})
		}}
	}})
}}

func BenchmarkOnly{size}(b *testing.B) {{}}
"""
PARALLEL = """package two

import "testing"

func BenchmarkAll(b *testing.B) {
	note(b)
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			spin(10000)
		}
	})
}
"""
WAITING = """package one

import ("testing"; "time")

func BenchmarkWait(b *testing.B) {{
	for i := 0; i < b.N; i++ {{
		spin(10000)
	}}
	if b.N > 1000 {{
		time.Sleep({} * time.Millisecond)
	}}
}}
"""


@needs("go", "git")
class Bench(Case):
    def setUp(self):
        super().setUp()
        (self.dir / "tmp").mkdir()
        self.env |= {"LOG": str(self.dir / "log"), "TMPDIR": str(self.dir / "tmp")}
        self.repository = self.write("shop/go.mod", "module example.com/shop\ngo 1.19\n").parent
        self.git("init")
        self.write("shop/two/all_test.go", PARALLEL)
        for size in (10000, 30000):
            for package in ("one", "two"):
                self.write(f"shop/{package}/work.go", WORK.format(package=package))
                self.write(f"shop/{package}/work_test.go", TESTS.format(package=package, size=size))
            self.commit()

    def git(self, *args):
        command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *args]
        return subprocess.check_output(command, cwd=self.repository, stderr=subprocess.STDOUT)

    def commit(self):
        self.git("add", ".")
        self.git("commit", "-m", "change")

    def bench(self, *args, status):
        done = self.profdb("bench", *args, status=status, cwd=self.repository)
        self.assertEqual(self.git("status", "--porcelain", "--ignored"), b"")
        self.assertEqual(os.listdir(self.dir / "tmp"), [])
        return done

    def last_runs(self, package, name, count):
        """(size, iterations, cores) of each, without Go's trial iteration."""
        lines = [x.split() for x in (self.dir / "log").read_text().splitlines()]
        runs = [tuple(map(int, x[2:])) for x in lines if x[:2] == [package, name] and x[3] != "1"]
        return runs[-count:]

    def test_a_slower_benchmark_fails_on_equal_iterations(self):
        done = self.bench("HEAD^..", "./one", "--runs", "5", status=3)
        self.assertIn('benchmark="BenchmarkSpin/a+b_(1)"', done.stdout)
        self.assertIn(f"commit is {self.git('rev-parse', 'HEAD').decode()[:10]}", done.stdout)
        self.assertIn("one.BenchmarkOnly30000 is only in HEAD, so", done.stderr)
        sizes, iterations, cores = zip(*self.last_runs("one", "BenchmarkSpin/a+b_(1)", 10))
        self.assertEqual(sorted(sizes), [10000] * 5 + [30000] * 5)
        self.assertEqual((len(set(iterations)), set(cores)), (1, {1}))
        rows = self.query("{} | profiles")["rows"]
        self.assertEqual(
            {(x["labels"]["service"], x["labels"]["package"]) for x in rows},
            {("shop", "example.com/shop/one")},
        )

    def test_namesakes_stay_apart_and_a_parallel_benchmark_gets_all_cores(self):
        done = self.bench("HEAD^...HEAD", "--run", "Spin|All", "--runs", "1", status=5)
        for name in ("one.BenchmarkSpin/a+b_(1)", "two.BenchmarkSpin/a+b_(1)", "two.BenchmarkAll"):
            self.assertIn(f'full_name="example.com/shop/{name}"', done.stdout)
        cores = {x[2] for x in self.last_runs("two", "BenchmarkAll", 2)}
        self.assertEqual(cores, {len(os.sched_getaffinity(0))})

    def test_a_benchmark_that_only_waits_longer_does_not_pass(self):
        for pause in (0, 1500):
            self.write("shop/one/wait_test.go", WAITING.format(pause))
            self.commit()
        options = ["--run", "Wait", "--runs", "5", "--detectable", "20"]
        done = self.bench("HEAD^..", "./one", *options, status=5)
        self.assertRegex(done.stderr, r"BenchmarkWait does not pass: it took \d+% longer")

    def test_one_commit_on_both_sides_gets_a_warning(self):
        done = self.bench("HEAD..", "./one", "--run", "Only", "--runs", "1", status=5)
        self.assertIn("both sides are the commit", done.stderr)

    def test_failures(self):
        self.write("shop/one/work.go", "package one\nfunc spin(")
        self.commit()
        for args, status, message in [
            (["main"], 2, "is not BASE..NEW"),
            (["HEAD^..nowhere"], 1, "unknown revision 'nowhere'"),
            (["HEAD..HEAD^", "./one"], 1, "profdb: the build of baseline (HEAD): go test -c"),
            (["HEAD..", "./absent"], 1, "the build of new (HEAD): go list"),
            (["HEAD..", "strings"], 2, "strings is not in the repository"),
            (["HEAD..", "./two", "--run", "None"], 1, "there is no benchmark to compare"),
        ]:
            with self.subTest(args):
                self.assertIn(message, self.bench(*args, status=status).stderr)
        self.assertEqual(self.query("{} | profiles")["rows"], [])
