import io.pyroscope.labels.v2.LabelsSet;
import io.pyroscope.labels.v2.Pyroscope;

/** Spins and allocates until its input is closed. The agent is set up by the environment. */
public class App {
    static volatile long total;
    static volatile byte[] kept;

    static void hotSpin() {
        for (int i = 0; i < 5_000_000; i++) {
            total += i;
        }
    }

    static void hotAllocate() {
        for (int i = 0; i < 1000; i++) {
            kept = new byte[16 * 1024];
        }
    }

    static void work() {
        try {
            while (true) {
                Pyroscope.LabelsWrapper.run(new LabelsSet("endpoint", "/cart"), App::hotSpin);
                hotAllocate();
                Thread.sleep(50);
            }
        } catch (InterruptedException ended) {
            Thread.currentThread().interrupt();
        }
    }

    public static void main(String[] args) throws Exception {
        new Thread(App::work).start();
        System.in.readAllBytes();
        System.exit(0);
    }
}
