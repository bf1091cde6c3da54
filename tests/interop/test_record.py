"""`record` and `ab` with each real profiler."""

import subprocess
import sys

from harness import ROOT, TIMEOUT, Case, needs
from py_spy import install_py_spy

PROGRAMS = ROOT / "tests/interop/programs"


class Profiled(Case):
    def record(self, *args, status=0):
        self.done = self.profdb("record", *args, status=status)
        rows = self.query("{} | top 100000")["rows"]
        return {row["name"]: row for row in rows}

    def attach(self, *command):
        """The command prints a line once it is busy."""
        with subprocess.Popen(command, cwd=self.dir, stdout=subprocess.PIPE) as process:
            try:
                process.stdout.readline()
                rows = self.record("--pid", process.pid, "--seconds", 1)
                self.assertIsNone(process.poll())
                return rows
            finally:
                process.kill()


@needs("perf", "cc")
class Perf(Profiled):
    def test_stacks_need_no_frame_pointers(self):
        trial = ["perf", "record", "-B", "-e", "cpu-clock", "-o", self.dir / "trial", "true"]
        if subprocess.run(trial, capture_output=True, timeout=TIMEOUT, check=False).returncode:
            self.skipTest("perf may not record here")
        build = ["cc", "-O1", "-fomit-frame-pointer", "-o", "spin", PROGRAMS / "spin.c"]
        subprocess.run(build, cwd=self.dir, check=True)
        rows = self.record("--", "sh", "-c", "./spin; exit 3", status=3)
        self.assertGreater(rows["work"]["self"], 0)
        self.assertGreaterEqual(rows["main"]["total"], rows["work"]["self"])


@needs("node")
class Node(Profiled):
    SCRIPT = """
        function spin() { for (const end = Date.now() + 100; Date.now() < end; ); }
        function parent() { spin(); }
        function child() { spin(); }
        if (process.argv[2]) child();
        else { parent(); require("child_process").fork(__filename, ["1"]); process.exitCode = 3; }
    """

    def test_a_command_and_its_children_make_one_profile(self):
        self.write("app.js", self.SCRIPT)
        self.assertLessEqual({"parent", "child"}, set(self.record("node", "app.js", status=3)))
        self.assertIn("stored 1 profile from node", self.done.stderr)
        self.assertIn("service=app.js", self.done.stderr)

    def test_ab_takes_the_same_name(self):
        self.write("app.js", self.SCRIPT)
        self.write(
            "w.ini",
            "[workload]\nname = app\ncommand = node app.js $SUBJECT\nprofiler = node\n"
            "work = fixed\nruns = 2\nwarmup = 0\n[baseline]\nsubject = 1\n[new]\nsubject = 2\n",
        )
        self.assertIn("stored 4 profiles", self.profdb("ab", "w.ini", status=None).stderr)
        self.assertIn("child", self.profdb("query", '{side="new"} | top 1000').stdout)


class PySpy(Profiled):
    SCRIPT = (
        "import sys, time\n"
        "def busy():\n"
        "    while time.process_time() < float(sys.argv[1]): sum(range(10**4))\n"
        "print('own output', flush=True)\n"
        "busy()\n"
        "sys.exit(3)\n"
    )

    def setUp(self):
        super().setUp()
        self.env["PATH"] += f":{install_py_spy().parent}"
        self.write("job.py", self.SCRIPT)

    def test_a_command_keeps_its_output_and_status(self):
        rows = self.record("--", sys.executable, "job.py", 0.7, status=3)
        self.assertTrue(self.done.stdout.startswith("own output\n{"), self.done.stdout)
        self.assertIn("busy", rows)
        self.assertEqual([name for name in rows if "process" in name or "launch" in name], [])

    def test_a_running_process(self):
        self.assertIn("busy", self.attach(sys.executable, "job.py", str(TIMEOUT)))


@needs("java", "javac", "jcmd")
class Java(Profiled):
    SOURCE = """class App {
        static long fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
        public static void main(String[] args) {
            System.out.println("busy");
            long end = System.nanoTime() + Long.parseLong(args[0]) * 1000000;
            while (System.nanoTime() < end) fib(30);
            System.exit(3);
        }
    }"""

    def test_a_command_and_a_running_process(self):
        subprocess.run(["javac", self.write("App.java", self.SOURCE)], check=True)
        self.assertIn("App.fib", self.record("--", "java", "App", 700, status=3))
        self.assertTrue(self.done.stdout.startswith("busy\n{"), self.done.stdout)
        self.attach("java", "App", str(TIMEOUT * 1000))
        self.assertIn("App.fib", self.done.stdout)
