/** One figure of Rolecall's. With a baseline from the same run, the target applies to their ratio. */
export interface Measure {
  name: string;
  unit: 'ms' | 's' | 'MB' | '/s' | '';
  value: number;
  baseline?: { name: string; value: number };
  target?: { atMost: number } | { atLeast: number };
  /** The ratio is baseline ÷ value, for a target such as "50 times faster". Otherwise it is value ÷ baseline. */
  speedup?: boolean;
}

/** The default export of each file in scenarios/. The file's name is the scenario's. */
export interface Scenario {
  description: string;
  /** Runs only when named, because it takes many minutes. */
  optIn?: boolean;
  /** Checks that its answers are right, and stops what it starts. */
  run(): Promise<Measure[]>;
}
