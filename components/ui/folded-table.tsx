'use client';

import { useMemo } from 'react';
import { count } from '@/domain/wording';
import { DataTable, type DataTableProps } from './data-table';
import { Fold } from './fold';

interface Props<Row> extends DataTableProps<Row> {
  /** How many built-in rows the whole answer has. They must come last in it. */
  builtIn: number;
  /** What one row is: "subject". */
  noun: string;
}

/** A table whose built-in rows wait behind their count, unless they are all there is. */
export function FoldedTable<Row extends { builtIn: boolean }>({ rows, builtIn, noun, more, ...table }: Props<Row>) {
  const [own, folded] = useMemo(() => [rows.filter((row) => !row.builtIn), rows.filter((row) => row.builtIn)], [rows]);
  return (
    <div className="space-y-3">
      {own.length > 0 && <DataTable {...table} rows={own} more={folded.length > 0 ? undefined : more} />}
      {builtIn > 0 && (
        <Fold label={count(builtIn, `built-in ${noun}`)} defaultOpen={own.length === 0}>
          <DataTable {...table} label={`Built-in ${noun}s`} rows={folded} more={more} />
        </Fold>
      )}
    </div>
  );
}
