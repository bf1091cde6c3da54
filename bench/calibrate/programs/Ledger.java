import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Fixed work. `slower` doubles `interest`; `uniform` does 15% more of everything. */
public class Ledger {
    static long seed = 1;

    static int next() {
        seed = seed * 6364136223846793005L + 1442695040888963407L;
        return (int) (seed >>> 40);
    }

    static List<String> format(int count) {
        List<String> lines = new ArrayList<>();
        for (int i = 0; i < count; i++) lines.add("acct" + next() % 500 + "," + next() % 10000);
        return lines;
    }

    static int[] parse(List<String> lines, Map<String, Integer> sums) {
        int[] amounts = new int[lines.size()];
        for (int i = 0; i < amounts.length; i++) {
            String[] cells = lines.get(i).split(",");
            amounts[i] = Integer.parseInt(cells[1]);
            sums.merge(cells[0], amounts[i], Integer::sum);
        }
        return amounts;
    }

    static double interest(int[] amounts, int years) {
        double sum = 0;
        for (int amount : amounts)
            for (int year = 0; year < years; year++) sum = sum * 0.999 + amount / (year + 1.5);
        return sum;
    }

    static long audit(int[] amounts) {
        long hash = 0;
        for (int amount : amounts)
            for (int i = 0; i < 40; i++) hash = (hash ^ amount) * 1099511628211L + (hash >>> 29);
        return hash;
    }

    public static void main(String[] args) {
        double result = 0;
        for (int day = 0; day < (args[0].equals("uniform") ? 2300 : 2000); day++) {
            int[] amounts = parse(format(2000), new HashMap<>());
            Arrays.sort(amounts);
            result += interest(amounts, args[0].equals("slower") ? 50 : 25) + audit(amounts);
        }
        System.out.println(result);
    }
}
