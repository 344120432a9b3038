//! Spreads work over the processor's cores.

use std::sync::Mutex;

/// Results keep the order of `items`. The largest start first, so that the threads end together.
pub fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    size: impl Fn(&T) -> u64,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let mut results: Vec<Option<R>> = items.iter().map(|_| None).collect();
    let mut queue: Vec<_> = items.iter().zip(&mut results).collect();
    queue.sort_by_cached_key(|(item, _)| std::cmp::Reverse(size(item)));
    let queue = Mutex::new(queue.into_iter());
    let worker = || {
        while let Some((item, result)) = queue.lock().ok().and_then(|mut queue| queue.next()) {
            *result = Some(work(item));
        }
    };
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(items.len());
    std::thread::scope(|scope| {
        // A thread that cannot start leaves its share to the others.
        (1..threads).for_each(|_| drop(std::thread::Builder::new().spawn_scoped(scope, worker)));
        worker();
    });
    drop(queue);
    results.into_iter().flatten().collect()
}
