/** What tests share: servers in their own JVM, base classes, and stand-ins for other services. */
package dev.sluice.testkit;
