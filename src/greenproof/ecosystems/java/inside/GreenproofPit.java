import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.*;
import java.util.stream.Collectors;
import org.pitest.classpath.CodeSource;
import org.pitest.mutationtest.*;
import org.pitest.mutationtest.build.MutationGrouper;
import org.pitest.mutationtest.build.MutationGrouperFactory;
import org.pitest.mutationtest.commandline.OptionsParser;
import org.pitest.mutationtest.commandline.ParseResult;
import org.pitest.mutationtest.commandline.PluginFilter;
import org.pitest.mutationtest.config.PluginServices;
import org.pitest.mutationtest.config.ReportOptions;
import org.pitest.mutationtest.config.SettingsFactory;
import org.pitest.mutationtest.engine.MutationDetails;
import org.pitest.mutationtest.tooling.EntryPoint;

/** Runs PIT on the wanted lines only, in a fair order, and writes each verdict at once. */
public class GreenproofPit extends SettingsFactory {
  private static final int BATCH = 6; // each batch starts a JVM, and gives its verdicts only when it ends
  private static final Map<String, String> STATUSES =
      Map.of(
          "KILLED", "Killed", "SURVIVED", "Survived", "NO_COVERAGE", "NoCoverage", "TIMED_OUT", "Timeout",
          "MEMORY_ERROR", "Timeout", "NON_VIABLE", "CompileError", "RUN_ERROR", "RuntimeError");

  /** Each is a turn, the lines between commas, and a path. */
  private final List<String[]> wanted = new ArrayList<>();

  /** PIT first asks for batches only to see if there are any, before it has filtered its mutants. */
  private boolean surveyed;

  GreenproofPit(ReportOptions options, PluginServices plugins) throws IOException {
    super(options, plugins);
    for (String row : Files.readAllLines(Path.of(System.getenv("GREENPROOF_LINES")))) {
      wanted.add(row.split("\t"));
    }
  }

  /** Takes the folder in which the tests run, and a file with one of PIT's options on each line. */
  public static void main(String[] arguments) throws Exception {
    PluginServices plugins = PluginServices.makeForContextLoader();
    String[] given = Files.readAllLines(Path.of(arguments[1])).toArray(new String[0]);
    ParseResult parsed = new OptionsParser(new PluginFilter(plugins)).parse(given);
    if (!parsed.isOk()) {
      throw new IllegalArgumentException(parsed.getErrorMessage().get());
    }
    ReportOptions options = parsed.getOptions();
    SettingsFactory settings = new GreenproofPit(options, plugins);
    var error = new EntryPoint().execute(new File(arguments[0]), options, settings, Map.of()).getError();
    if (error.isPresent()) {
      throw error.get();
    }
  }

  /** Null if the mutant is not on a wanted line. */
  private String[] rowOf(MutationDetails mutant) {
    String name = mutant.getClassName().asInternalName();
    String ending = "/" + name.substring(0, name.lastIndexOf('/') + 1) + mutant.getFilename();
    for (String[] row : wanted) {
      if (("/" + row[2]).endsWith(ending) && ("," + row[1] + ",").contains("," + mutant.getLineNumber() + ",")) {
        return row;
      }
    }
    return null;
  }

  private List<List<MutationDetails>> batches(Collection<MutationDetails> all) {
    List<MutationDetails> mutants = all.stream().filter(m -> rowOf(m) != null).collect(Collectors.toList());
    Collections.shuffle(mutants, new Random(0));
    Map<String, Integer> taken = new HashMap<>();
    Map<MutationDetails, Integer> rounds = new HashMap<>();
    Map<MutationDetails, Integer> turns = new HashMap<>();
    for (MutationDetails mutant : mutants) {
      rounds.put(mutant, taken.merge(rowOf(mutant)[2] + ":" + mutant.getLineNumber(), 1, Integer::sum));
      turns.put(mutant, Integer.valueOf(rowOf(mutant)[0]));
    }
    mutants.sort(Comparator.<MutationDetails, Integer>comparing(turns::get).thenComparing(rounds::get));
    if (surveyed) {
      write(mutants.stream().map(m -> entry(m, "Pending", List.of(), List.of())).collect(Collectors.joining()));
    }
    surveyed = true;
    List<List<MutationDetails>> batches = new ArrayList<>();
    for (int start = 0; start < mutants.size(); start += BATCH) {
      batches.add(new ArrayList<>(mutants.subList(start, Math.min(start + BATCH, mutants.size()))));
    }
    return batches;
  }

  private String entry(MutationDetails mutant, String status, List<String> killers, List<String> runners) {
    String place = "{\"line\":" + mutant.getLineNumber() + ",\"column\":1}";
    String operator = mutant.getMutator().replaceAll(".*\\.|Mutator", "");
    return String.format(
        "{\"id\":%s,\"path\":%s,\"mutatorName\":%s,\"description\":%s,\"status\":%s,"
            + "\"location\":{\"start\":%s,\"end\":%s},\"killedBy\":[%s],\"coveredBy\":[%s]}\n",
        quoted(mutant.getId().toString()), quoted(rowOf(mutant)[2]), quoted(operator),
        quoted(mutant.getDescription()), quoted(status), place, place, names(killers), names(runners));
  }

  /** PIT's name for a test holds its class twice, and for JUnit 5 its engine too. */
  private static String names(List<String> tests) {
    return tests.stream()
        .limit(2)
        .map(test -> test.replaceAll("\\.\\[engine:.*?\\[(?:method|test-template|test-factory|test):(\\w+).*", ".$1"))
        .map(test -> quoted(test.replaceAll("\\(.*", "").replaceAll("^(?:[a-z_]\\w*\\.)+(?=[A-Z])", "")))
        .collect(Collectors.joining(","));
  }

  private static String quoted(String text) {
    return '"' + text.replaceAll("[\\\\\"]", "\\\\$0").replaceAll("\\p{Cntrl}", " ") + '"';
  }

  private static void write(String entries) {
    try {
      Path file = Path.of(System.getenv("GREENPROOF_MUTANTS"));
      Files.writeString(file, entries, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  @Override
  public MutationGrouperFactory getMutationGrouper() {
    return new MutationGrouperFactory() {
      public String description() {
        return "greenproof";
      }

      public MutationGrouper makeFactory(Properties properties, CodeSource code, int threads, int size) {
        return (classes, mutants) -> batches(mutants);
      }
    };
  }

  @Override
  public MutationResultListenerFactory createListener() {
    MutationResultListener listener =
        new MutationResultListener() {
          public void runStart() {}

          public void runEnd() {}

          public void handleMutationResult(ClassMutationResults results) {
            for (MutationResult result : results.getMutations()) {
              String status = STATUSES.get(result.getStatus().name());
              if (status != null && rowOf(result.getDetails()) != null) {
                write(entry(result.getDetails(), status, result.getKillingTests(), result.getCoveringTests()));
              }
            }
          }
        };
    return new MutationResultListenerFactory() {
      public String name() {
        return "greenproof";
      }

      public String description() {
        return name();
      }

      public MutationResultListener getListener(Properties properties, ListenerArguments arguments) {
        return listener;
      }
    };
  }
}
