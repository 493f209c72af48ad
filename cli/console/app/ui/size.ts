import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

/** The outer size of an element, kept up to date. Scroll bars do not change it. */
export function useSize(ref: RefObject<HTMLElement | null>): { width: number; height: number } {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const element = ref.current as HTMLElement;
    const measure = (): void => setSize({ width: element.offsetWidth, height: element.offsetHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(element, { box: "border-box" });
    measure();
    return () => observer.disconnect();
  }, []);
  return size;
}
