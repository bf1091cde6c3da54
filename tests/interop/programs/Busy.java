import java.util.concurrent.locks.LockSupport;

/** Computes, allocates, contends for a lock and parks, so that a recording has each kind of event. */
public class Busy {
    static volatile Object kept;

    static long fib(int n) {
        return n < 2 ? n : fib(n - 1) + fib(n - 2);
    }

    static synchronized void hold() {
        LockSupport.parkNanos(30_000_000);
    }

    static void work() {
        for (long end = System.nanoTime() + 1_000_000_000; System.nanoTime() < end; ) {
            kept = fib(35);
            for (int i = 0; i < 2000; i++) {
                kept = new byte[4096];
            }
        }
        hold();
    }

    public static void main(String[] args) throws InterruptedException {
        Thread other = new Thread(() -> { for (int i = 0; i < 60; i++) hold(); }, "wärter");
        other.start();
        work();
        other.join();
    }
}
