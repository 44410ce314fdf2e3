/** The jar and Kafka brokers as child processes on loopback, and the plug-ins that they load. */
package dev.sluice.testkit.process;
