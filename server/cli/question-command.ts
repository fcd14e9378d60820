import { Command } from 'commander';
import * as z from 'zod';
import { toCsv } from '@/domain/questions/export';
import { parseQuery, type Query, type Question } from '@/domain/questions/question';
import { type AskingSettings, openAnswerer } from './answerer';
import { addAskingOptions, addExamples, addParameterOptions, outputOption } from './options';
import { caveatLines, formatAnswer, type PrintedAnswer } from './terminal';

function print(question: Question, answer: PrintedAnswer, format: string): void {
  if (format === 'json') console.log(JSON.stringify(answer, null, 2));
  else if (format === 'table') console.log(formatAnswer(answer, question.table(answer)));
  else {
    process.stdout.write(toCsv(question.table(answer)));
    for (const line of caveatLines(answer)) console.error(line);
  }
}

export function questionCommand(question: Question): Command {
  const { name, description, parameters, positional = [] } = question;
  const command = new Command(name).description(description);
  for (const argument of positional)
    command.argument(`[${argument}]`, z.globalRegistry.get(parameters.shape[argument])?.description);
  const flagged = addParameterOptions(command, parameters, positional);
  addAskingOptions(command.addOption(outputOption(['table', 'json', 'csv']))).action(async () => {
    const settings = command.opts<AskingSettings & { output: string }>();
    const query: Query = flagged();
    for (const [index, argument] of positional.filter((each) => query[each] === undefined).entries())
      query[argument] = command.args[index];
    // A mistake in the question is reported before any cluster is read.
    const parsed = parseQuery(parameters, query);
    // Loops show in writes and refusals alone, so other events need not be parsed unless they are to be kept.
    const answerer = await openAnswerer({ ...settings, usage: name !== 'loops' || settings.db !== undefined });
    try {
      const answer = (await answerer.ask(question, query)) as PrintedAnswer;
      print(question, answer, settings.output);
      process.exitCode = question.exitStatus?.(answer, parsed) ?? 0;
    } finally {
      await answerer.close();
    }
  });
  return addExamples(command, question.examples);
}
