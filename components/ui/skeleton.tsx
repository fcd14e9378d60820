export function Skeleton() {
  return (
    <div role="status" aria-label="Loading" className="space-y-4 motion-safe:animate-pulse">
      <div className="h-6 w-2/3 max-w-lg rounded bg-line" />
      <div className="card divide-y">
        {['w-1/2', 'w-2/3', 'w-2/5', 'w-3/5'].map((width) => (
          <div key={width} className="p-4">
            <div className={`h-3 rounded bg-subtle ${width}`} />
          </div>
        ))}
      </div>
    </div>
  );
}
